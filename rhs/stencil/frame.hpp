// A grid and its boundaries as kernels see them. No type here depends on the equations.
#pragma once

#include <rhodes/core/vec.hpp>

namespace rhodes {

/// A side of the box, or the surface of the cells that a mask takes out.
enum class side : int { x_low, x_high, y_low, y_high, z_low, z_high, obstacle };

namespace detail {

/// A cell's place, or the way from one cell to another, along x, y and z.
using triple = vec<int, 3>;

RHODES_INLINE triple moved(triple from, int axis, int by) {
  return {from[0] + (axis == 0 ? by : 0), from[1] + (axis == 1 ? by : 0),
          from[2] + (axis == 2 ? by : 0)};
}

/// A bit for each axis that it moves along.
RHODES_INLINE unsigned axes_of(const triple& offset) {
  return (offset[0] != 0 ? 1U : 0U) | (offset[1] != 0 ? 2U : 0U) | (offset[2] != 0 ? 4U : 0U);
}

RHODES_INLINE int wrap(int i, int count) { return i < 0 ? i + count : i >= count ? i - count : i; }

/// The same for any `i`.
RHODES_INLINE int modulo(int i, int count) {
  if (i >= 0 && i < count) return i;
  const int rest = i % count;
  return rest < 0 ? rest + count : rest;
}

/// An axis that the grid lacks has one cell.
template <class T>
struct frame {
  int cells[3];
  index_t stride[3];
  index_t size;
  /// Whether every field is periodic along the axis.
  bool wraps[3];
  /// A `per_cell` array is stored with a border as wide as the stencil's radius.
  index_t padded_stride[3];
  index_t padded_first;
  const T* zeros;  ///< As many as that. Null unless the CPU has such an array to read.

  /// A rank's kernels see a part of the grid. This is the whole, and the number in it of cell 0.
  struct {
    int cells[3];
    bool wraps[3];
  } whole;
  int origin[3];

  double first[3];  ///< The coordinates of the whole grid's cell 0.
  double spacing[3];
  double margin;  ///< From a side of the box to the nearest value, in spacings.
  T inverse[3];   ///< Of the spacing.
  T inverse_square[3];

  [[nodiscard]] RHODES_INLINE index_t index(const triple& at) const {
    return at[0] + at[1] * stride[1] + at[2] * stride[2];
  }
  [[nodiscard]] RHODES_INLINE triple place_of(index_t cell) const {
    const index_t row = cell / cells[0];
    return {static_cast<int>(cell % cells[0]), static_cast<int>(row % cells[1]),
            static_cast<int>(row / cells[1])};
  }
  [[nodiscard]] RHODES_INLINE index_t padded_index(const triple& at) const {
    return padded_first + at[0] + at[1] * padded_stride[1] + at[2] * padded_stride[2];
  }
  /// `i` may be up to one length outside the axis.
  [[nodiscard]] RHODES_INLINE int wrapped(int axis, int i) const { return wrap(i, cells[axis]); }
  /// The same for a number in the whole grid, if that is periodic.
  [[nodiscard]] RHODES_INLINE int wrapped_in_whole(int axis, int i) const {
    return whole.wraps[axis] ? wrap(i, whole.cells[axis]) : i;
  }
  /// `i` counts in the whole grid.
  [[nodiscard]] RHODES_INLINE double position(int axis, double i) const {
    return first[axis] + i * spacing[axis];
  }
};

/// Whether the stencil around a cell meets no side but a periodic one.
template <class T>
RHODES_INLINE bool clears_sides(const frame<T>& grid, const triple& at, int radius,
                                int first_axis = 0) {
  bool clear = true;
  RHODES_UNROLL
  for (int axis = first_axis; axis < 3; ++axis)
    clear =
        clear && (grid.wraps[axis] || (at[axis] >= radius && at[axis] < grid.cells[axis] - radius));
  return clear;
}

enum class ghost_kind : int { wrap, constant, varying, custom };

inline constexpr int max_ghost_terms = 4;

/// The value `layer` cells past the first one outside a boundary: `of_value` times the condition's
/// value, plus the weighted cells `first`, `first + 1`, ... inside it.
template <class T>
struct ghost_rule {
  ghost_kind kind = ghost_kind::wrap;
  int first = 0;
  int terms = 0;
  T weights[max_ghost_terms] = {};
  T of_value = 0;
  T value = 0;   ///< If it is constant.
  T pinned = 0;  ///< How far the boundary fixes the field's value: from 0, to 1 for Dirichlet's.
};

/// That for a ghost which is so many times its mirror image.
template <class T>
RHODES_INLINE T pinned_by(T of_mirror) {
  return of_mirror < 0 && of_mirror >= -1 ? -of_mirror : 0;
}

/// For an open cell: the share of a curved boundary's area, out of 255, that its faces on an
/// obstacle across each axis stand for.
using face_shares = vec<stl::uint8_t, 3>;

/// Each field has rules for the six sides, and for an obstacle's faces across each axis.
inline constexpr int boundaries_per_field = 9;

RHODES_INLINE constexpr int side_number(int axis, int direction) {
  return 2 * axis + (direction > 0 ? 1 : 0);
}
RHODES_INLINE constexpr int obstacle_number(int axis) { return 6 + axis; }
RHODES_INLINE constexpr int boundary_number(int axis, int direction, bool on_obstacle) {
  return on_obstacle ? obstacle_number(axis) : side_number(axis, direction);
}
RHODES_INLINE constexpr int rule_number(int field, int wall, int layer, int radius) {
  return (field * boundaries_per_field + wall) * radius + layer;
}

/// What a mask says of a cell.
enum class cell_kind : stl::uint8_t { open, near_solid, solid };

}  // namespace detail
}  // namespace rhodes
