#include <rhodes/equations/language/tokens.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>

#include <algorithm>
#include <charconv>

namespace rhodes::detail::symbolic {
namespace {

struct sign {
  std::string_view written;
  std::string_view means;  ///< Empty for a blank.
};

// Longer ones first. The last are what pasting from a paper brings.
constexpr sign signs[] = {
    {"**", "^"},  {"<=", "<="},   {">=", ">="},   {"==", "=="},   {"!=", "!="},   {"&&", "and"},
    {"||", "or"}, {"+", "+"},     {"-", "-"},     {"*", "*"},     {"/", "/"},     {"%", "%"},
    {"^", "^"},   {"(", "("},     {")", ")"},     {",", ","},     {"<", "<"},     {">", ">"},
    {"!", "not"}, {"?", "?"},     {":", ":"},     {" ", ""},      {"\t", ""},     {"\n", ""},
    {"\r", ""},   {"\u00a0", ""}, {"\u2009", ""}, {"\u202f", ""}, {"\u200b", ""}, {"−", "-"},
    {"–", "-"},   {"·", "*"},     {"⋅", "*"},     {"×", "*"},     {"≤", "<="},    {"≥", ">="},
    {"≠", "!="},  {"²", "²"},     {"³", "³"}};

constexpr std::string_view keywords[] = {"and", "or", "not", "if", "else"};

const sign* sign_at(std::string_view rest) {
  const auto* found = std::ranges::find_if(
      signs, [rest](const sign& each) { return rest.starts_with(each.written); });
  return found == std::end(signs) ? nullptr : found;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::size_t name_length(std::string_view rest) {
  std::size_t length = 0;
  while (length < rest.size() && sign_at(rest.substr(length)) == nullptr) {
    const auto c = static_cast<unsigned char>(rest[length]);
    const bool is_letter = c >= 0x80 || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    if (!is_letter && (length == 0 || !is_digit(rest[length]))) break;
    ++length;
  }
  return length;
}

std::string advice_for(char c) {
  if (c == '=') return ": write == to compare";
  if (c == '&' || c == '|') return ": write 'and', 'or' or abs(...)";
  if (c == '.') return ": call a function by its bare name, as in sin(x) or real(z)";
  if (c == '[' || c == '{') return ": only round brackets group, and there are no arrays";
  return "";
}

}  // namespace

bool is_name(std::string_view word) {
  return !word.empty() && name_length(word) == word.size() &&
         std::ranges::count(keywords, word) == 0;
}

std::vector<token> tokens_of(const source_span& written, std::size_t offset) {
  std::vector<token> found;
  while (offset < written.words.size()) {
    const std::string_view rest = std::string_view(written.words).substr(offset);
    std::size_t length = name_length(rest);
    if (const sign* known = sign_at(rest)) {
      length = known->written.size();
      if (!known->means.empty()) found.push_back({token::form::sign, known->means, offset});
    } else if (length > 0) {
      const std::string_view word = rest.substr(0, length);
      found.push_back({is_name(word) ? token::form::name : token::form::sign, word, offset});
    } else if (is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]))) {
      double value = 0;
      const auto [after, failure] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
      if (failure != std::errc()) written.refuse("this number is out of range", offset);
      length = after - rest.data();
      const bool is_imaginary = rest.substr(length, name_length(rest.substr(length))) == "j";
      length += is_imaginary ? 1 : 0;
      found.push_back({token::form::number, rest.substr(0, length), offset, value, is_imaginary});
    } else {
      written.refuse(
          text(in_quotes(rest.substr(0, 1)), " cannot stand in an expression", advice_for(rest[0])),
          offset);
    }
    offset += length;
  }
  found.push_back({.offset = written.words.size()});
  return found;
}

}  // namespace rhodes::detail::symbolic
