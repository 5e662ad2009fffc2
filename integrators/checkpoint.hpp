#pragma once

#include <rhodes/core/errors.hpp>
#include <rhodes/integrators/checkpoint/stored.hpp>

namespace rhodes {
namespace detail {
struct checkpoint_access;
}

/// All that a solve or a sweep needs to go on, as named arrays on the host. Copies share their
/// arrays. <rhodes/io/checkpoint_file.hpp> reads and writes it. Entries of your own go under names
/// that start with "user/".
class checkpoint {
 public:
  /// A `std::string`, or a `std::vector` of `int32_t`, `int64_t`, float, double or `std::string`.
  using entry = detail::entry_values;

  /// Of the state; in a sweep, one that the members in hand have passed.
  [[nodiscard]] double time() const { return number("time"); }
  /// Whether the run had ended.
  [[nodiscard]] bool is_finished() const { return number("finished") != 0; }

  /// Adds an entry, or replaces the one of that name.
  void put(const std::string& name, entry values) {
    entries_[name] = std::make_shared<const detail::stored_entry>(std::move(values));
  }
  void put(const std::string& name, double number) { put(name, std::vector{number}); }

  [[nodiscard]] bool has(std::string_view name) const { return entries_.contains(name); }
  /// Of all entries, in the order of their bytes.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(entries_.size());
    for (const auto& each : entries_) all.push_back(each.first);
    return all;
  }
  /// Throws `input_error` unless there is such an entry, of this kind.
  template <class Kind>
  [[nodiscard]] const Kind& get(std::string_view name) const {
    return std::get<Kind>(find<Kind>(name).whole());
  }
  /// The same for an entry of one double.
  [[nodiscard]] double number(std::string_view name) const {
    const auto& values = get<std::vector<double>>(name);
    if (values.size() != 1) refuse(name);
    return values[0];
  }

 private:
  friend detail::checkpoint_access;

  template <class Kind>
  [[nodiscard]] const detail::stored_entry& find(std::string_view name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end() || found->second->kind() != entry(Kind()).index()) refuse(name);
    return *found->second;
  }
  [[noreturn]] static void refuse(std::string_view name) {
    throw input_error("the checkpoint has no fitting entry " + detail::in_quotes(name));
  }

  detail::entry_map entries_;
};

}  // namespace rhodes
