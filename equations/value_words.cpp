#include <rhodes/equations/value_words.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/input/file_part.hpp>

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

namespace {

std::vector<double> listed_or_read(const std::string& specification, std::string_view name,
                                   index_t count, value_file_options reading) {
  const auto named = file_part_in(specification);
  if (const auto listed = numbers_in(specification, ','); listed && !named) {
    require(std::ssize(*listed) == count, in_quotes(specification), " lists ", listed->size(),
            " values, but ", name, " needs ", count);
    return *listed;
  }
  if (!named) {
    throw input_error(
        text("the value ", in_quotes(specification), " of ", name,
             " is not a number, a file, V,V,..., normal:MEAN,DEVIATION or uniform:LOW,HIGH"));
  }
  reading.part = named->part;
  const index_t row_length = reading.shape.empty() ? 0 : reading.shape.back();
  std::vector<double> values = read_values(named->file, reading);
  require(std::ssize(values) == count, specification, " holds ", values.size(), " values, but ",
          name, " needs ", count,
          values[0] == 0 &&
                  std::ssize(values) == count + (std::ssize(values) == count + 1 ? 1 : row_length)
              ? ". Is its first line a header of column numbers?"
              : "",
          name == "x0" && count % std::ssize(values) == 0 ? ". For one field, give --x0 FIELD=FILE"
                                                          : "");
  return values;
}

}  // namespace

std::vector<double> values_from(const std::string& specification, std::string_view name,
                                const numbering& own, std::uint64_t seed,
                                value_file_options reading) {
  if (const auto number = parse_number(specification)) {
    require(std::isfinite(*number), name, " is ", *number, ", which is not finite");
    std::vector<double> same(own.size(), *number);
    return same;
  }
  if (is_distribution(specification)) {
    const distribution drawn(specification, name, seed);
    std::vector<double> values(own.size());
    for (index_t i = 0; i < own.size(); ++i) values[i] = drawn(own[i]);
    return values;
  }
  std::vector<double> all = listed_or_read(specification, name, own.whole(), std::move(reading));
  if (own.is_listed() || own.size() < own.whole()) return own.pick<double>(all);
  return all;
}

std::vector<double> values_from(const std::string& specification, std::string_view name,
                                index_t count, std::uint64_t seed, value_file_options reading) {
  return values_from(specification, name, {count, index_range{0, count}}, seed, std::move(reading));
}

}  // namespace rhodes::detail
