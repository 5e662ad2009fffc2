// Looking ahead at the inputs of a cell, and of the boundaries beside it.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/methods/inputs.hpp>
#include <rhodes/rhs/stencil/passes.hpp>

namespace rhodes::detail {

template <class T>
struct stencil_inputs {
  input_job<T> job;
  frame<T> grid;
  const cell_kind* mask;
};

/// Beside `site_inputs(x, cell, query)`, the equations may have `boundary_inputs(boundary, query)`.
template <class Scheme, class T = typename Scheme::value_type>
struct stencil_inputs_of : stencil_inputs<T> {
  using equations = typename Scheme::equations_type;

  RHODES_INLINE void operator()(index_t item) const {
    const auto at_cell = [this](const equations& own, const T* x, index_t cell,
                                const input_query& query) {
      const frame<T>& grid = this->grid;
      const cell_kind kind = this->mask != nullptr ? this->mask[cell] : cell_kind::open;
      const triple at = grid.place_of(cell);
      input_window found;
      if (kind == cell_kind::solid) return found;
      if constexpr ((equations::input_sites & at_sites) != 0) {
        found += own.template site_inputs<T>(load_fields<cell_value<Scheme>>(x, grid.size, cell),
                                             cell_site<Scheme>(grid, at, 0), query);
      }
      if constexpr ((equations::input_sites & at_boundaries) != 0)
        found += beside(own, at, kind, query);
      return found;
    };
    this->job.template run<equations>(item, this->grid.size, at_cell);
  }

 private:
  // Any face of a cell near a solid one is taken for a boundary.
  RHODES_INLINE input_window beside(const equations& own, const triple& at, cell_kind kind,
                                    const input_query& query) const {
    const frame<T>& grid = this->grid;
    input_window found;
    RHODES_ROLLED
    for (int face = 0; face < 2 * Scheme::dimensions; ++face) {
      const int axis = face / 2;
      const int direction = face % 2 == 0 ? -1 : 1;
      const int next = at[axis] + grid.origin[axis] + direction;
      const bool is_side = !grid.whole.wraps[axis] && (next < 0 || next == grid.whole.cells[axis]);
      if (!is_side && kind == cell_kind::open) continue;
      const boundary_site<Scheme> wall(grid, {0, axis, direction, 0, !is_side, at}, 0);
      found += own.template boundary_inputs<T>(wall, query);
    }
    return found;
  }
};

}  // namespace rhodes::detail
