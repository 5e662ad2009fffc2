#include <rhodes/io/input/array_labels.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

std::string group_of(const std::string& name) {
  return name.substr(0, name.find_last_of("/.") + 1);
}

// Empty for an array that is not flat or cannot be read, which is no fault unless it is asked for.
array_data flat_or_nothing(array_file& arrays, const std::string& name) {
  try {
    if (!arrays.may_be_flat(name) || arrays.read_sparse(name)) return {};
    array_data array = arrays.read(name);
    if (std::ranges::count(array.shape, array.size()) > 0) return array;
    return {};
  } catch (const input_error&) {
    return {};
  }
}

}  // namespace

bool is_whole(double value) { return std::abs(value) < 0x1p53 && value == std::trunc(value); }

std::string label_at(const array_data& array, index_t place) {
  if (!array.texts.empty()) return array.texts[place];
  const double number = array.numbers[place];
  return is_whole(number) ? std::to_string(static_cast<index_t>(number)) : text(number);
}

array_data axis_labels(array_file& arrays, const array_data& array, std::size_t axis) {
  if (axis >= array.axes.size() || std::ranges::count(arrays.names(), array.axes[axis]) == 0)
    return {};
  array_data labels = arrays.read(array.axes[axis]);
  if (labels.size() != array.shape[axis]) return {};
  return labels;
}

std::vector<std::string> data_names(const array_file& arrays) {
  std::vector<std::string> names = arrays.names();
  for (const std::string& coordinate : arrays.coordinates()) std::erase(names, coordinate);
  return names.empty() ? arrays.names() : names;
}

named_arrays lists_beside(array_file& arrays, const std::string& of, index_t count) {
  named_arrays lists;
  for (const std::string& name : arrays.names()) {
    if (name == of || group_of(name) != group_of(of)) continue;
    array_data list = flat_or_nothing(arrays, name);
    if (list.size() == count && std::ranges::all_of(list.numbers, is_whole))
      lists.emplace_back(name, std::move(list));
  }
  return lists;
}

}  // namespace rhodes::detail
