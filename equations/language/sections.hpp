// The outline of a model's text: which sections each kind has, and the forms of their entries.
// All here throws `input_error`, showing the place.
#pragma once

#include <rhodes/core/errors.hpp>
#include <rhodes/equations/language/document.hpp>
#include <rhodes/rhs/family.hpp>

namespace rhodes::detail::symbolic {

/// Null if there is none.
const entry* entry_named(const std::vector<entry>& entries, std::string_view key);

/// A number or a string.
const source_span& value_in(const entry& given);
bool truth_in(const entry& given);

/// With any keys, if none are listed.
const std::vector<entry>& table_in(const entry& given, const std::vector<std::string>& keys = {});

/// Which of these it is.
int choice_in(const entry& given, const std::vector<std::string>& choices);

/// Calls `read`, and shows what it refuses at `written`.
template <class Read>
auto shown_at(const source_span& written, const Read& read) {
  try {
    return read();
  } catch (const input_error& refused) {
    written.refuse(refused.what());
  }
}

class sections {
 public:
  /// Of most kinds, but for variables and parameters.
  static constexpr int max_entries = 32;

  explicit sections(const std::shared_ptr<const source_text>& source);

  [[nodiscard]] family kind() const { return kind_; }
  [[nodiscard]] const entry* find(std::string_view name) const { return entry_named(all_, name); }
  [[nodiscard]] std::size_t max_variables() const;
  /// These two are empty for one that is absent.
  const std::vector<entry>& operator[](std::string_view table) const;
  [[nodiscard]] const std::vector<entry>& list(std::string_view name) const;

 private:
  void check_sizes(const source_text& source) const;

  std::vector<entry> all_;
  std::vector<entry> none_;
  family kind_ = family::system;
};

}  // namespace rhodes::detail::symbolic
