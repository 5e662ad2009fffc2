// The arrays that label another: its coordinates, and the lists that are saved beside it.
#pragma once

#include <rhodes/io/input/array_file.hpp>

namespace rhodes::detail {

/// Whether a number is whole, and so small that it was not rounded.
bool is_whole(double value);
/// An entry of the array, as a text would have it.
std::string label_at(const array_data& array, index_t place);
/// The coordinate of one of the array's axes; empty if it has none.
array_data axis_labels(array_file& arrays, const array_data& array, std::size_t axis);
/// The names of the file's arrays, without its coordinates unless there is no other.
std::vector<std::string> data_names(const array_file& arrays);
/// The other arrays of the group of `of` that are flat, and hold `count` texts or whole numbers.
named_arrays lists_beside(array_file& arrays, const std::string& of, index_t count);

}  // namespace rhodes::detail
