// A grid's values are stored from the low side of each axis. Labels may show that a file's are not.
#pragma once

#include <rhodes/io/input/array_file.hpp>

namespace rhodes::detail {

/// The number in a label such as 2, 0,5 or V3; else NaN.
double place_in(std::string_view label);

/// Reverses `values` along an axis whose labels descend. Each label stands for `stride` values, and
/// the labels may repeat as the levels of an index do. Throws `input_error`, which opens with
/// `subject`, if they are in no order.
void to_ascending(std::vector<double>& values, const std::vector<double>& labels, index_t stride,
                  const std::string& subject);
/// The same along the array's last `axes` axes, by their coordinates.
void to_ascending(array_data& array, array_file& arrays, std::size_t axes,
                  const std::string& subject);

}  // namespace rhodes::detail
