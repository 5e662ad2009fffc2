// A checkpoint's entries as they are stored, to pass them on without bringing them into memory.
#pragma once

#include <rhodes/integrators/checkpoint.hpp>

namespace rhodes::detail {

struct checkpoint_access {
  static entry_map& entries(checkpoint& made) { return made.entries_; }
  static const entry_map& entries(const checkpoint& made) { return made.entries_; }
  /// Throws as `checkpoint::get` does.
  template <class Kind>
  static const stored_entry& find(const checkpoint& made, std::string_view name) {
    return made.find<Kind>(name);
  }
};

/// Gives `to` those entries of `from` whose names start with `prefix`, and `replacement` in its
/// place.
inline void share_entries(const checkpoint& from, std::string_view prefix, checkpoint& to,
                          std::string_view replacement) {
  const entry_map& all = checkpoint_access::entries(from);
  for (auto each = all.lower_bound(prefix); each != all.end() && each->first.starts_with(prefix);
       ++each)
    checkpoint_access::entries(to)[text(replacement, each->first.substr(prefix.size()))] =
        each->second;
}

/// The same, under the names that they have.
inline void share_entries(const checkpoint& from, std::string_view prefix, checkpoint& to) {
  share_entries(from, prefix, to, prefix);
}

}  // namespace rhodes::detail
