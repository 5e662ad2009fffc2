// Past a boundary, a level's window has taken in values from the far side of the grid. This
// replaces them by ghosts, so that the equations read it with no checks. Corners come out as in
// `bounded_source`: ghosts across x first, and then their mirror images across the streaming
// kernel.
#pragma once

#include <rhodes/rhs/stencil/kernels/window.cuh>

namespace rhodes::detail {

template <class Plan>
struct window_boundaries {
  using T = typename Plan::value_type;
  using scheme = typename Plan::scheme;
  static constexpr int radius = Plan::radius;

  __device__ __forceinline__ void mirror_columns() const {
    mirror_lines<0, Plan::columns, Plan::rows>(
        moved({}, Plan::streaming_axis, level_window<Plan>::widened_plane));
  }

  /// Only for a section that has rows.
  __device__ __forceinline__ void mirror_rows() const {
    mirror_lines<1, Plan::rows, Plan::columns>({});
  }

  /// The boundaries across the streaming kernel. A ghost is made once it and its image are both in
  /// the window.
  __device__ __forceinline__ void mirror_ends() const {
    constexpr int axis = Plan::streaming_axis;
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
    return origin[Axis] + place == arguments.boundary_cell[side_number(Axis, direction)];
  }

  // Looks for a boundary in reach of the thread's `Lines` lines of `Count` cells. The compiler
  // would issue the work for every place on a long line, so a branch first picks the side.
  template <int Axis, int Count, int Lines>
  __device__ __forceinline__ void mirror_lines(const triple& first) const {
    constexpr int places = Count + radius - 1;
    RHODES_UNROLL
    for (int direction = -1; direction <= 1; direction += 2) {
      const int lowest = origin[Axis] + (direction > 0 ? 0 : Count - places);
      const int wall = arguments.boundary_cell[side_number(Axis, direction)];
      if (Count > 4 && (wall < lowest || wall >= lowest + places)) continue;
      RHODES_UNROLL
      for (int reach = 0; reach < places; ++reach)
        mirror_place<Axis, Count, Lines>(first, direction, reach);
    }
  }

  // For a boundary `reach` cells past the one that is farthest from it.
  template <int Axis, int Count, int Lines>
  __device__ __forceinline__ void mirror_place(const triple& first, int direction,
                                               int reach) const {
    const int beside = direction > 0 ? reach : Count - 1 - reach;
    // Cell 0 is always a thread's first column.
    if (Axis == 0 && direction < 0 && beside % Count != 0) return;
    if (!is_beside<Axis>(beside, direction)) return;
    RHODES_UNROLL
    for (int i = 0; i < Lines * radius; ++i) {
      const int layer = i % radius;
      if (reach + 1 + layer < Count + radius)
        mirror<Axis>(moved(moved(first, Axis, beside), 1 - Axis, i / radius), direction, layer);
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
        const ghost_place place{field, Axis, direction, layer, false, origin + beside};
        if (rule.of_value != 0)
          ghost += rule.of_value * value_on(arguments.grid, equations, place, time);
      }
      window.at(field, moved(beside, Axis, direction * (layer + 1))) = ghost;
    }
  }

  // Out of line, because there are hundreds of places where a boundary may be.
  __device__ __noinline__ static T value_on(const frame<T>& grid,
                                            const typename scheme::equations_type& equations,
                                            ghost_place place, double time) {
    RHODES_UNROLL
    for (int axis = 0; axis < scheme::dimensions; ++axis) {
      if (grid.wraps[axis]) place.beside[axis] = modulo(place.beside[axis], grid.cells[axis]);
    }
    return equations.template boundary_value<T>(boundary_site<scheme>(grid, place, time));
  }

  const block_arguments<T>& arguments;
  const typename scheme::equations_type& equations;
  level_window<Plan>& window;
  triple origin;  ///< The thread's first cell in the middle plane, which may lie outside the grid.
  double time;
};

}  // namespace rhodes::detail
