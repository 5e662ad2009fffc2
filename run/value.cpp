#include <rhodes/run/value.hpp>

#include <rhodes/core/names.hpp>
#include <rhodes/equations/value_words.hpp>
#include <rhodes/io/input/fields.hpp>

#include <charconv>
#include <cmath>

namespace rhodes::run {

void value::refuse(std::string_view needed) const {
  const auto shown = []<class X>(const X& given) -> std::string {
    if constexpr (std::is_same_v<X, std::string>)
      return detail::in_quotes(given);
    else if constexpr (std::is_same_v<X, bool>)
      return given ? "true" : "false";
    else if constexpr (std::is_arithmetic_v<X>)
      return detail::text(given);
    else
      return "a list";
  };
  throw input_error(
      detail::text(name_, " cannot be ", std::visit(shown, given_), ": it needs ", needed));
}

const std::string& value::word() const {
  if (!is_text()) refuse("a text");
  return std::get<std::string>(given_);
}

double value::number() const {
  if (const auto* real = std::get_if<double>(&given_)) return *real;
  if (const auto* count = std::get_if<std::uint64_t>(&given_)) return static_cast<double>(*count);
  const auto read = is_text() ? detail::parse_number(detail::trim(word())) : std::nullopt;
  if (!read) refuse("a number");
  return *read;
}

bool value::is_list() const {
  return is_text() ? word().find(',') != std::string::npos
                   : std::holds_alternative<std::vector<double>>(given_);
}

std::vector<double> value::numbers() const {
  if (!is_list()) return {number()};
  if (!is_text()) return std::get<std::vector<double>>(given_);
  const auto listed = detail::numbers_in(word(), ',');
  if (!listed) refuse("finite numbers, as V,V,...");
  return *listed;
}

std::uint64_t value::whole(std::uint64_t most) const {
  std::optional<std::uint64_t> found;
  if (const auto* count = std::get_if<std::uint64_t>(&given_)) found = *count;
  const auto* real = std::get_if<double>(&given_);
  if (real != nullptr && *real >= 0 && *real < 0x1p63 && *real == std::floor(*real))
    found = static_cast<std::uint64_t>(*real);
  if (const index_t read = is_text() ? detail::parse_whole(word()).value_or(-1) : -1; read >= 0)
    found = read;
  if (!found || *found > most) refuse("a whole number from 0");
  return *found;
}

bool value::truth() const {
  if (const auto* given = std::get_if<bool>(&given_)) return *given;
  if (const auto* count = std::get_if<std::uint64_t>(&given_); count != nullptr && *count < 2)
    return *count == 1;
  if (is_text() && (word() == "yes" || word() == "true")) return true;
  if (is_text() && (word() == "no" || word() == "false")) return false;
  refuse("yes or no, or true or false");
}

void value::to(std::optional<bool>& target) const {
  target = is_text() && word() == "auto" ? std::nullopt : std::optional(truth());
}

void value::to(std::vector<double>& target) const {
  const std::vector<double> more = numbers();
  target.insert(target.end(), more.begin(), more.end());
}

void value::to(std::vector<std::string>& target) const {
  if (const auto* more = std::get_if<std::vector<std::string>>(&given_))
    target.insert(target.end(), more->begin(), more->end());
  else
    target.push_back(word());
}

void value::numbers_or_words(std::vector<double>& listed, std::string& words) const {
  if (!is_text())
    listed = numbers();
  else if (word().empty())
    refuse("numbers or a file");
  else
    words = word();
}

std::size_t value::place_among_choices() const {
  std::vector<std::string> all;
  detail::split_fields(choices_, '|', all);
  const auto found = std::ranges::find(all, is_text() ? detail::hyphenated(word()) : "");
  if (found == all.end()) refuse(detail::text("one of ", choices_));
  return found - all.begin();
}

}  // namespace rhodes::run
