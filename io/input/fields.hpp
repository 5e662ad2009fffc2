// What the fields and column names of a table mean.
#pragma once

#include <rhodes/core/strings.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace rhodes::detail {

bool is_comment(std::string_view line);
/// Whether a line holds only blanks and separators.
bool is_empty_row(std::string_view line);
/// Such as #DIV/0! or #N/A, which only look like comments.
bool is_spreadsheet_error(std::string_view field);
/// Whether a field is empty, or is a word such as NA that stands for no value.
bool is_missing(std::string_view field);

/// 1 for true and 0 for false, in any letter case.
std::optional<double> parse_truth(std::string_view text);

/// A column's name in lower case, without blanks, dashes, dots, underscores, or units in brackets.
std::string simplified(std::string_view name);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
/// The first of `wanted` that `header` has, as it is spelled or else `simplified`.
std::optional<std::size_t> find_column(std::span<const std::string> header,
                                       std::initializer_list<std::string_view> wanted);

}  // namespace rhodes::detail
