#include <rhodes/io/input/fields.hpp>

#include <rhodes/io/input/unicode.hpp>

#include <algorithm>
#include <array>

namespace rhodes::detail {
bool is_comment(std::string_view line) { return line.starts_with('#') || line.starts_with('%'); }

bool is_empty_row(std::string_view line) {
  if (!line.empty() && line.front() >= '0' && line.front() != ';') return false;
  // A lone "" is how a missing value is written.
  const char* filler = line.find_first_of(",;") == std::string_view::npos ? " \t" : " \t,;\"";
  return line.find_first_not_of(filler) == std::string_view::npos;
}

bool is_spreadsheet_error(std::string_view field) {
  return field.starts_with('#') && field.find(' ') == std::string_view::npos &&
         (field.ends_with('!') || field == "#N/A" || field == "#NAME?");
}

bool is_missing(std::string_view field) {
  constexpr std::array words{"", "na", "n/a", "#n/a", "nan", "null", "none", "missing"};
  return field.size() < 8 &&
         std::find(words.begin(), words.end(), lower_case(field)) != words.end();
}

std::optional<double> parse_truth(std::string_view text) {
  const std::string word = lower_case(text.substr(0, 6));
  if (word != "true" && word != "false") return {};
  return word == "true" ? 1 : 0;
}

std::string simplified(std::string_view name) {
  const std::size_t open = name.find_first_of("([");
  const bool has_units = open > 0 && (name.ends_with(')') || name.ends_with(']'));
  std::string simple = lower_case(composed(has_units ? name.substr(0, open) : name));
  std::erase_if(
      simple, [](char c) { return std::string_view(" \t_-.").find(c) != std::string_view::npos; });
  return simple;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::optional<std::size_t> find_column(std::span<const std::string> header,
                                       std::initializer_list<std::string_view> wanted) {
  for (const std::string_view name : wanted) {
    auto found = std::ranges::find(header, name);
    if (found == header.end()) found = std::ranges::find(header, simplified(name), simplified);
    if (found != header.end()) return found - header.begin();
  }
  return {};
}

}  // namespace rhodes::detail
