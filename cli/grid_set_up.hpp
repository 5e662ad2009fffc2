// From the words of the command line to a grid and its boundaries.
#pragma once

#include <rhodes/io/read_values.hpp>
#include <rhodes/rhs/stencil/boundaries.hpp>
#include <rhodes/rhs/stencil/grid.hpp>

namespace rhodes::cli {

/// Lists go as an array's shape does, with x last.
struct grid_description {
  std::string shape;                    ///< Such as 256x512.
  std::string spacing = "1";            ///< One for all axes, or such as 0.1x0.2.
  std::vector<std::string> boundaries;  ///< Each [FIELD:][SIDE:]CONDITION.
  std::optional<std::string> mask;      ///< A file.
  rhodes::centring centring = centring::cells;
};

grid grid_of(const grid_description& given);
/// As of an array.
std::vector<index_t> shape_of(const grid_description& given);
/// Without the mask.
stencil_options walls_of(const grid_description& given);
/// Empty if there is none.
std::vector<std::uint8_t> mask_of(const grid_description& given, value_options reading);

}  // namespace rhodes::cli
