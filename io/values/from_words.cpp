#include <rhodes/io/values/from_words.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>
#include <rhodes/io/input/file_part.hpp>

#include <algorithm>

namespace rhodes::detail {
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
  if (parse_number(specification) || is_distribution(specification))
    return generated_values(specification, name, own, seed);
  std::vector<double> all = listed_or_read(specification, name, own.whole(), std::move(reading));
  if (own.is_listed() || own.size() < own.whole()) return own.pick<double>(all);
  return all;
}

std::vector<double> values_from(const std::string& specification, std::string_view name,
                                index_t count, std::uint64_t seed, value_file_options reading) {
  return values_from(specification, name, {count, index_range{0, count}}, seed, std::move(reading));
}

std::vector<std::uint8_t> mask_of(const grid_description& given, value_file_options reading) {
  if (!given.mask) return {};
  const auto [file, part] = file_part_in(*given.mask).value_or(file_part{*given.mask, ""});
  reading.names = {"mask"};
  reading.part = part;
  reading.shape = shape_of(given);
  const std::vector<double> values = read_values(file, reading);
  std::vector<std::uint8_t> mask(values.size());
  std::ranges::transform(values, mask.begin(), [](double value) { return value != 0 ? 1 : 0; });
  return mask;
}

}  // namespace rhodes::detail
