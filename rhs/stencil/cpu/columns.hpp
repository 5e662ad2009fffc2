// The columns of a tile: what each of its cells finds in one field at one offset.
#pragma once

#include <rhodes/rhs/stencil/cpu/tile.hpp>
#include <rhodes/rhs/stencil/kernel_arguments.hpp>

#include <span>

namespace rhodes::detail {

/// In a rank's window, `size` is only the way from one field to the next.
template <real T>
index_t cells_in(const frame<T>& grid) {
  return index_t{grid.cells[0]} * grid.cells[1] * grid.cells[2];
}

struct field_read {
  int column;  ///< Its number in `cell_tile::columns`.
  int field;
  triple offset;
};

/// Sets `out` to `in_solid(i)` where a cell is solid, and else to `values`, which may be `out`.
template <real T, class InSolid>
void replace_solid(const cell_kind* kinds, index_t count, const T* values, const InSolid& in_solid,
                   T* out) {
  // g++ does not vectorise a choice between numbers by a byte.
  int wide[max_tile_cells];
  for (index_t i = 0; i < count; ++i) wide[i] = static_cast<int>(kinds[i]);
  for (index_t i = 0; i < count; ++i) {
    const T solid = in_solid(i);
    const T open = values[i];
    out[i] = wide[i] == static_cast<int>(cell_kind::solid) ? solid : open;
  }
}

/// Sets `columns` for those reads. One that meets no boundary points into its field, and the others
/// take a `tile.pitch` of `room` each. Every ghost is made by its rule as if that were constant.
/// `mask` is null, or else an obstacle's ghosts are mirror images at a distance of one.
template <real T>
void lay_out_columns(const apply_arguments<T>& arguments, int radius, const cell_tile<T>& tile,
                     const cell_kind* mask, std::span<const field_read> reads, const T** columns,
                     T* room);

}  // namespace rhodes::detail
