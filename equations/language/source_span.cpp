#include <rhodes/equations/language/source_span.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

namespace rhodes::detail::symbolic {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

/// Edits of one byte, or swaps of two, that turn one into the other.
int distance(std::string_view a, std::string_view b) {
  std::vector<int> before(b.size() + 1);
  std::vector<int> last(b.size() + 1);
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(last);
    last.swap(row);
    row[0] = static_cast<int>(i);
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

void source_text::refuse(std::size_t byte, const std::string& cause) const {
  throw input_error(show(byte, cause));
}

std::string source_text::show(std::size_t byte, const std::string& cause) const {
  constexpr std::size_t reach = 70;
  byte = std::min(byte, content.size());
  const std::size_t line_start = byte == 0 ? 0 : content.rfind('\n', byte - 1) + 1;
  const std::size_t line_end = std::min(content.find('\n', byte), content.size());
  std::size_t first = std::max(line_start, byte - std::min(byte, reach));
  std::size_t last = std::min(line_end, byte + reach);
  while (first > line_start && continues_character(content[first])) --first;
  while (last < line_end && continues_character(content[last])) ++last;

  std::string shown = content.substr(first, last - first);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  const auto column = std::count_if(content.data() + first, content.data() + byte,
                                    [](char c) { return !continues_character(c); });
  return text(name, ", line ", std::count(content.data(), content.data() + byte, '\n') + 1, ": ",
              cause, "\n  ", shown, "\n  ", std::string(column, ' '), "^");
}

void source_span::refuse(const std::string& cause, std::size_t offset) const {
  // The source has every byte of the words but those that an escape stands for.
  const std::string& content = source->content;
  std::size_t byte = first;
  for (std::size_t k = 0; k < offset && k < words.size() && byte < content.size(); ++k, ++byte) {
    if (content[byte] != '\\' || words[k] == '\\') continue;
    const std::size_t next = content.find_first_not_of(" \t\n", byte + 1);
    byte = next != std::string::npos && next > byte + 1 ? next : byte + 1;
  }
  source->refuse(byte, cause);
}

std::string nearest_among(std::span<const std::string> known, std::string_view name) {
  constexpr std::size_t compared = 64;
  const std::string wanted = lower_case(name.substr(0, compared));
  const auto edits_to = [&wanted](const std::string& each) {
    return distance(lower_case(each.substr(0, compared)), wanted);
  };
  const auto nearest = std::ranges::min_element(known, {}, edits_to);
  if (nearest == known.end()) return "";
  // A slip changes at most a third of a name.
  const auto length = static_cast<int>(std::max(nearest->size(), wanted.size()));
  return 3 * edits_to(*nearest) <= length + 1 && edits_to(*nearest) < length
             ? "; the nearest is " + in_quotes(*nearest)
             : "";
}

}  // namespace rhodes::detail::symbolic
