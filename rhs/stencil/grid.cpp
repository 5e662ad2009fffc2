#include <rhodes/rhs/stencil/grid.hpp>

#include <rhodes/core/errors.hpp>

#include <cmath>

namespace rhodes {

index_t grid::cells() const {
  constexpr index_t max_cells = index_t{1} << 48;
  index_t count = 1;
  for (int which = 0; which < dimensions(); ++which) {
    const axis& line = along(which);
    const char* name = detail::axis_name(which);
    detail::require(line.cells > 0 && line.cells <= max_cells_per_axis, "the grid has ", line.cells,
                    " cells along ", name, ", and needs from 1 to ", max_cells_per_axis);
    detail::require(line.spacing > 0 && std::isfinite(line.spacing), "the spacing along ", name,
                    " must be positive and finite, not ", line.spacing);
    detail::require(std::isfinite(line.origin), "the origin of ", name, " is not finite");
    detail::require(count <= max_cells / line.cells, "the grid has more than 2^48 cells");
    count *= line.cells;
  }
  return count;
}

}  // namespace rhodes
