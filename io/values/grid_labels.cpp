#include <rhodes/io/values/grid_labels.hpp>

#include <rhodes/io/input/array_labels.hpp>
#include <rhodes/io/input/fields.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {

double place_in(std::string_view label) {
  std::string number(label.substr(std::min(label.find_first_of("-0123456789"), label.size())));
  if (label.starts_with('.')) number = label;
  // After a word, a dash is no sign.
  if (number.size() < label.size() && number.starts_with('-') && !label.ends_with('=' + number))
    number.erase(0, 1);
  std::ranges::replace(number, ',', '.');
  return parse_number(number).value_or(NAN);
}

void to_ascending(std::vector<double>& values, const std::vector<double>& labels, index_t stride,
                  const std::string& subject) {
  if (std::ranges::any_of(labels, [](double x) { return std::isnan(x); }) ||
      std::ranges::is_sorted(labels))
    return;
  const index_t count = std::ssize(labels);
  const index_t run =
      std::ranges::find_if(labels, [&](double x) { return x != labels[0]; }) - labels.begin();
  std::vector<double> level;
  for (index_t k = 0; k < count && (k == 0 || labels[k] != labels[0]); k += run)
    level.push_back(labels[k]);
  const index_t length = std::ssize(level);
  const index_t slab = run * stride;
  if (std::ranges::is_sorted(level) || std::ssize(values) % (length * slab) != 0) return;
  bool descends = std::ranges::is_sorted(level, std::greater());
  for (index_t k = 0; k < count; ++k) descends = descends && labels[k] == level[k / run % length];
  require(descends, subject,
          " neither ascend nor descend: sort the values by them, or save the values without them");
  for (auto block = values.begin(); block != values.end(); block += length * slab) {
    for (index_t k = 0; k < length / 2; ++k)
      std::swap_ranges(block + k * slab, block + (k + 1) * slab, block + (length - 1 - k) * slab);
  }
}

void to_ascending(array_data& array, array_file& arrays, std::size_t axes,
                  const std::string& subject) {
  index_t stride = 1;
  for (std::size_t axis = array.shape.size(); axis > 0 && axes > 0 && !array.numbers.empty();) {
    --axis;
    to_ascending(array.numbers, axis_labels(arrays, array, axis).numbers, stride,
                 text(subject, ": the coordinates of its axis ", axis + 1));
    stride *= array.shape[axis];
    if (array.shape[axis] > 1) --axes;
  }
}

}  // namespace rhodes::detail
