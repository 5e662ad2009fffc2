#include <rhodes/equations/value_words.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>

#include <cmath>

namespace rhodes::detail {
namespace {

std::vector<std::string> arguments_of(const std::string& specification) {
  std::vector<std::string> arguments;
  split_fields(specification.substr(specification.find(':') + 1), ',', arguments);
  return arguments;
}

// FNV-1a, which unlike std::hash is the same everywhere.
std::uint64_t stream_of(std::string_view name) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

}  // namespace

distribution::distribution(const std::string& specification, std::string_view name,
                           std::uint64_t seed)
    : is_normal_(specification.starts_with("normal:")), random_{seed, stream_of(name)} {
  const std::vector<std::string> arguments = arguments_of(specification);
  const auto argument = [&](std::size_t i) {
    return arguments.size() == 2 ? parse_number(arguments[i]).value_or(NAN) : NAN;
  };
  offset_ = argument(0);
  scale_ = is_normal_ ? argument(1) : argument(1) - offset_;
  require(std::isfinite(offset_) && std::isfinite(scale_) && scale_ >= 0, in_quotes(specification),
          is_normal_
              ? " should be normal:MEAN,DEVIATION, both finite and the deviation not negative"
              : " should be uniform:LOW,HIGH, both finite and in that order");
}

std::optional<std::vector<double>> numbers_in(std::string_view list, char separator) {
  std::vector<std::string> fields;
  if (!split_fields(list, separator, fields) || fields.empty()) return {};
  std::vector<double> numbers(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    numbers[i] = parse_number(fields[i]).value_or(NAN);
    if (!std::isfinite(numbers[i])) return {};
  }
  return numbers;
}

std::vector<double> generated_values(const std::string& specification, std::string_view name,
                                     const numbering& own, std::uint64_t seed) {
  const std::optional<double> number = parse_number(specification);
  std::vector<double> values(own.size(), number.value_or(0));
  if (number) {
    require(std::isfinite(*number), name, " is ", *number, ", which is not finite");
  } else {
    const distribution drawn(specification, name, seed);
    for (index_t i = 0; i < own.size(); ++i) values[i] = drawn(own[i]);
  }
  return values;
}

}  // namespace rhodes::detail
