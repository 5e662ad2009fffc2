// Reading text as people save it: with a byte-order mark, in UTF-16, with any line ending.
#pragma once

#include <rhodes/core/compiler.hpp>
#include <rhodes/core/errors.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rhodes::detail {

/// A whole file, taken line by line.
class text_file {
 public:
  /// Throws `input_error` if the file cannot be read or is not text.
  explicit text_file(const std::filesystem::path& path);

  /// The next line that holds more than blanks and separators, without the blanks around it.
  std::optional<std::string_view> next_line();
  /// The same with its blanks, of which a tab may stand beside an empty field.
  std::optional<std::string_view> next_whole_line();
  /// What `next_line` would give.
  [[nodiscard]] std::optional<std::string_view> peek_line() const;
  void rewind();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] index_t line_number() const { return line_number_; }

  /// Throws an `input_error` that names the file and the line just read.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    throw input_error(text(name_, ", line ", line_number_, ": ", parts...));
  }

  /// `field` as a finite number, or else a refusal that calls it `what`. Where the separator is a
  /// semicolon, the decimal mark may be a comma, but it must be the same throughout.
  [[nodiscard]] double number(std::string_view field, const char* what, char separator = ' ');

 private:
  std::optional<std::string_view> line_from(std::size_t& position, index_t& number) const;

  std::string name_;
  std::string content_;
  std::size_t position_ = 0;
  index_t line_number_ = 0;
  char decimal_mark_ = 0;
};

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
bool is_comment(std::string_view line);
/// Such as #DIV/0! or #N/A, which only look like comments.
bool is_spreadsheet_error(std::string_view field);
/// Whether a field is empty, or is a word such as NA that stands for no value.
bool is_missing(std::string_view field);

/// The number that is the whole of `text`, if it is one. It may be infinite or NaN.
std::optional<double> parse_number(std::string_view text);
/// The same for a whole number, which may be written as 3, 3.0 or 3e0.
std::optional<index_t> parse_whole(std::string_view text);

/// The separator that a line uses: a tab, ';', ',' or else ' ', which stands for any blanks.
char separator_of(std::string_view line);
/// Splits a line into trimmed fields, with no empty ones at the end. Double quotes protect
/// separators, and are removed. Returns false if a quote is left open.
bool split_fields(std::string_view line, char separator, std::vector<std::string>& fields);

}  // namespace rhodes::detail
