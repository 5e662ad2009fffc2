// Past a wall, a level's window has taken in values from the far side of the grid. This replaces
// them by ghosts, so that the equations read it with no checks. Corners come out as in
// `walled_source`: ghosts across x first, and then their mirror images across the march.
#pragma once

#include <rhodes/rhs/stencil/kernels/march_window.cuh>

namespace rhodes::detail {

template <class Plan>
struct march_walls {
  using T = typename Plan::value_type;
  using scheme = typename Plan::scheme;
  static constexpr int radius = Plan::radius;

  /// The walls across x, and in three dimensions across y.
  __device__ __forceinline__ void mirror_section() const {
    RHODES_UNROLL
    for (int r = 0; r < Plan::rows; ++r) {
      constexpr int plane = march_window<Plan>::widened_plane;
      mirror_line<0, Plan::columns>(moved({0, r, 0}, Plan::march_axis, plane));
    }
    if constexpr (scheme::dimensions == 3) {
      RHODES_UNROLL
      for (int c = 0; c < Plan::columns; ++c) mirror_line<1, Plan::rows>({c, 0, 0});
    }
  }

  /// The walls across the march. A ghost is made once it and its image are both in the window.
  __device__ __forceinline__ void mirror_ends() const {
    constexpr int axis = Plan::march_axis;
    constexpr int beyond = scheme::corners ? radius : 0;
    RHODES_UNROLL
    for (int layer = 0; layer < radius; ++layer) {
      RHODES_UNROLL
      for (int direction = -1; direction <= 1; direction += 2) {
        const int beside = radius - layer - (direction > 0 ? 1 : 0);
        if (!is_beside<axis>(beside, direction)) continue;
        RHODES_UNROLL
        for (int r = 0; r < Plan::rows; ++r) {
          RHODES_UNROLL
          for (int c = -beyond; c < Plan::columns + beyond; ++c)
            mirror<axis>(moved({c, r, 0}, axis, beside), direction, layer);
        }
      }
    }
  }

  template <int Axis>
  __device__ __forceinline__ bool is_beside(int place, int direction) const {
    return origin[Axis] + place == arguments.wall_cell[side_number(Axis, direction)];
  }

  // Looks for a wall in reach of any of the thread's `Count` cells along a line.
  template <int Axis, int Count>
  __device__ __forceinline__ void mirror_line(const triple& first) const {
    RHODES_UNROLL
    for (int reach = 0; reach < Count + radius - 1; ++reach) {
      const int low = Count - 1 - reach;
      RHODES_UNROLL
      for (int layer = 0; layer < radius; ++layer) {
        if (reach + 1 + layer >= Count + radius) continue;
        // Cell 0 is always a thread's first column.
        if ((Axis > 0 || low % Count == 0) && is_beside<Axis>(low, -1))
          mirror<Axis>(moved(first, Axis, low), -1, layer);
        if (is_beside<Axis>(reach, 1)) mirror<Axis>(moved(first, Axis, reach), 1, layer);
      }
    }
  }

  template <int Axis>
  __device__ __forceinline__ void mirror(const triple& beside, int direction, int layer) const {
    RHODES_UNROLL
    for (int field = 0; field < Plan::fields; ++field) {
      const mirror_rule<T>& rule = arguments.mirrors[field][side_number(Axis, direction)][layer];
      T ghost = rule.of_mirror * window.at(field, moved(beside, Axis, -direction * layer)) +
                rule.constant;
      if constexpr (has_boundary_value<scheme>) {
        if (rule.of_value != 0)
          ghost += rule.of_value * value_on({field, Axis, direction, layer, false, beside});
      }
      window.at(field, moved(beside, Axis, direction * (layer + 1))) = ghost;
    }
  }

  __device__ __forceinline__ T value_on(ghost_place place) const {
    const frame<T>& grid = arguments.grid;
    RHODES_UNROLL
    for (int axis = 0; axis < scheme::dimensions; ++axis) {
      const int i = origin[axis] + place.beside[axis];
      place.beside[axis] = grid.wraps[axis] ? modulo(i, grid.cells[axis]) : i;
    }
    return equations.template boundary_value<T>(wall_site<scheme>(grid, place, time));
  }

  const march_arguments<T>& arguments;
  const typename scheme::equations_type& equations;
  march_window<Plan>& window;
  triple origin;  ///< The thread's first cell in the middle plane, which may lie outside the grid.
  double time;
};

}  // namespace rhodes::detail
