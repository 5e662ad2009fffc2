// From short texts, as on the command line, to a grid and its boundaries. All functions throw
// `input_error`.
#pragma once

#include <rhodes/rhs/stencil/boundaries.hpp>
#include <rhodes/rhs/stencil/grid.hpp>

#include <optional>
#include <string>
#include <vector>

namespace rhodes::detail {

/// Lists go as an array's shape does, with x last.
struct grid_description {
  std::string shape;                    ///< Such as 256x512.
  std::string spacing = "1";            ///< One for all axes, or such as 0.1x0.2.
  std::vector<std::string> boundaries;  ///< Each [FIELD:][SIDE:]CONDITION.
  std::optional<std::string> mask;      ///< A file.
  rhodes::centring centring = centring::cells;
};

/// Such as "dirichlet=1".
condition condition_of(const std::string& given);

/// [FIELD:][SIDE:]CONDITION.
boundary boundary_of(const std::string& given);

grid grid_of(const grid_description& given);
/// As of an array.
std::vector<index_t> shape_of(const grid_description& given);
/// Without the mask.
stencil_options walls_of(const grid_description& given);

}  // namespace rhodes::detail
