// What the library and a model's code exchange on the CPU. A tile is consecutive cells, across the
// ends of rows. The library lays out a column for each field and offset that the equations read,
// with ghosts in their places, so that the equations run in one loop that knows no boundary.
#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/core/tuning.hpp>
#include <rhodes/rhs/stencil/field.hpp>

namespace rhodes::detail {

inline constexpr int max_tile_cells = 1024;

/// The equations run on whole vectors, so columns, results and `per_cell` arrays need this many
/// values after their last.
inline constexpr int spare_lanes = tuning::cpu_lanes;

RHODES_INLINE int in_whole_vectors(int cells) { return (cells + spare_lanes - 1) & -spare_lanes; }

/// Numbers the offsets of a stencil.
struct offset_numbers {
  int dimensions;
  int radius;
  bool corners;

  [[nodiscard]] RHODES_FN constexpr int count() const {
    const int side = 2 * radius + 1;
    return corners ? side * (dimensions > 1 ? side : 1) * (dimensions > 2 ? side : 1)
                   : side * dimensions;
  }
  [[nodiscard]] RHODES_INLINE int of(const triple& offset) const {
    const int side = 2 * radius + 1;
    if (corners) return count() / 2 + offset[0] + side * (offset[1] + side * offset[2]);
    const int axis = offset[2] != 0 ? 2 : offset[1] != 0 ? 1 : 0;
    return axis * side + radius + offset[0] + offset[1] + offset[2];
  }
  [[nodiscard]] RHODES_FN triple offset(int number) const {
    const int side = 2 * radius + 1;
    if (!corners) return moved({}, number / side, number % side - radius);
    triple found{};
    for (int axis = 0; axis < dimensions; ++axis, number /= side)
      found[axis] = number % side - radius;
    return found;
  }
};

/// Calls `visit(first, end, at)` for the cells of a tile in each row. `at` is the place of `first`.
template <class T, class Visit>
inline void for_each_row(const frame<T>& grid, triple at, int count, const Visit& visit) {
  for (int first = 0; first < count;) {
    const int end = min(count, first + grid.cells[0] - at[0]);
    visit(first, end, at);
    first = end;
    at = at[1] + 1 < grid.cells[1] ? triple{0, at[1] + 1, at[2]} : triple{0, 0, at[2] + 1};
  }
}

enum class tile_task {
  from_columns,  ///< The results of all cells.
  singly,        ///< Those of the listed cells, through the boundary conditions.
  amplitudes     ///< Of the noise.
};

template <class T>
struct cell_tile {
  index_t first = 0;
  triple start{};  ///< The place of `first`.
  int count = 0;
  /// For each field and then each offset.
  const T* const* columns = nullptr;
  const T* stand_in = nullptr;  ///< For those that have not been laid out.
  const int* listed = nullptr;
  int listed_count = 0;
  T* results = nullptr;
  int pitch = 0;  ///< From one result of a cell to the next.

  // What `from_columns` finds.
  int missed = -1;  ///< A column whose stand-in it read, which voids the results.
  int watched = 0;  ///< The `watched_boundaries`, for which ghosts are not enough.
};

}  // namespace rhodes::detail
