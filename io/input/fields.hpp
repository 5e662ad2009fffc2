// Words and numbers in a line of text.
#pragma once

#include <rhodes/core/compiler.hpp>

#include <optional>
#include <span>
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
bool is_comment(std::string_view line);
/// Whether a line holds only blanks and separators.
bool is_empty_row(std::string_view line);
/// Such as #DIV/0! or #N/A, which only look like comments.
bool is_spreadsheet_error(std::string_view field);
/// Whether a field is empty, or is a word such as NA that stands for no value.
bool is_missing(std::string_view field);

/// The number that is the whole of `text`, if it is one. It may be infinite or NaN.
std::optional<double> parse_number(std::string_view text);
/// The same for a whole number, which may be written as 3, 3.0 or 3e0.
std::optional<index_t> parse_whole(std::string_view text);
/// 1 for true and 0 for false, in any letter case.
std::optional<double> parse_truth(std::string_view text);

/// A column's name in lower case, without blanks, dashes, dots, underscores, or units in brackets.
std::string simplified(std::string_view name);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
/// The first of `wanted` that `header` has, as it is spelled or else `simplified`.
std::optional<std::size_t> find_column(std::span<const std::string> header,
                                       std::initializer_list<std::string_view> wanted);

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
