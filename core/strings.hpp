// Characters, numbers and fields in text.
#pragma once

#include <rhodes/core/compiler.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rhodes::detail {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// A number that is no character becomes U+FFFD.
void append_utf8(std::string& out, unsigned point);
/// The bytes of the first character in UTF-8; 0 if they are not one that XML allows.
std::size_t character_length(std::string_view text);
/// From an encoding as iconv names it. If the bytes are not all in that, it returns false and
/// leaves what it could read.
bool convert_to_utf8(std::string& bytes, const std::string& encoding);
/// Makes every line ending a '\n'.
void unify_line_ends(std::string& lines);

/// The number that is the whole of `text`, if it is one. It may be infinite or NaN.
std::optional<double> parse_number(std::string_view text);
/// The same for a whole number, which may be written as 3, 3.0 or 3e0.
std::optional<index_t> parse_whole(std::string_view text);

/// The fields of one line after another. They are valid while the line is, until the next `split`.
class field_list {
 public:
  /// Into trimmed fields, with no empty ones at the end. The separator ' ' stands for any blanks.
  /// Double quotes protect separators, and are removed. Returns false if a quote is left open.
  bool split(std::string_view line, char separator);

  [[nodiscard]] std::size_t size() const { return fields_.size(); }
  /// With the empty ones at the end.
  [[nodiscard]] std::size_t written() const { return written_; }
  void drop_first(std::size_t count);
  /// Empty past the last.
  std::string_view operator[](std::size_t column) const {
    return column < fields_.size() ? fields_[column] : std::string_view();
  }
  [[nodiscard]] std::vector<std::string> copy() const { return {fields_.begin(), fields_.end()}; }

 private:
  std::vector<std::string_view> fields_;
  std::size_t written_ = 0;
  std::string unquoted_;
};

/// `field_list::split`, into copies.
bool split_fields(std::string_view line, char separator, std::vector<std::string>& fields);

}  // namespace rhodes::detail
