// A section is a rectangle of a plane, which a block owns, or a piece of a row, which a warp owns.
// A thread has a few columns and rows of it. It gets its neighbours along x by shuffles, and along
// y from shared memory. Each evaluation spoils a rim of the section, so sections overlap, and only
// their middles are stored.
#pragma once

#include <rhodes/methods/series_ahead.cuh>
#include <rhodes/rhs/stencil/kernels/boundaries.cuh>
#include <rhodes/rhs/stencil/kernels/temporal_blocks.cuh>

namespace rhodes::detail {

/// A thread's place in a section.
template <class Plan>
struct section {
  using T = typename Plan::value_type;
  using equations_type = typename Plan::scheme::equations_type;
  static constexpr int columns = Plan::columns;
  static constexpr int rows = Plan::rows;

  __device__ __forceinline__ section(const block_arguments<T>& given, const equations_type& model,
                                     int number, int warp_number)
      : arguments(given), equations(model), warp(warp_number) {
    const frame<T>& grid = arguments.grid;
    const int band_number = Plan::has_rows ? number / arguments.strips : 0;
    const int first_x = (number - band_number * arguments.strips) * arguments.strip;
    const int first_y = band_number * arguments.band;
    left = first_x - arguments.halo_x;
    x = left + lane_in_warp() * columns;
    y = Plan::has_rows ? first_y - arguments.halo + warp * rows : 0;
    stored_columns = x >= first_x && x < first_x + arguments.strip ? grid.cells[0] - x : 0;
    first_stored_row = Plan::has_rows ? first_y - y : 0;
    end_stored_row = Plan::has_rows ? min(first_y + arguments.band, grid.cells[1]) - y : 1;
    row[0] = Plan::has_rows ? modulo(y, grid.cells[1]) : 0;
    RHODES_UNROLL
    for (int r = 1; r < rows; ++r) row[r] = row[r - 1] + 1 == grid.cells[1] ? 0 : row[r - 1] + 1;
    RHODES_UNROLL
    for (int c = 0; c < columns; ++c) column[c] = modulo(x + c, grid.cells[0]);
  }

  /// The number of a warp's or a block's share of a launch.
  __device__ __forceinline__ static int item(int warp_number) {
    return Plan::has_rows ? blockIdx.x : blockIdx.x * Plan::warps + warp_number;
  }

  __device__ __forceinline__ bool meets_boundary(int axis, int first, int count) const {
    const frame<T>& grid = arguments.grid;
    return !grid.wraps[axis] &&
           (first < Plan::radius || first + count > grid.cells[axis] - Plan::radius);
  }

  /// Whether any thread of the warp has a boundary across `axis` in reach.
  __device__ __forceinline__ bool at_boundary(int axis) const {
    return axis == 0 ? meets_boundary(0, left, warp_lanes * columns)
                     : Plan::has_rows && meets_boundary(1, y, rows);
  }

  __device__ __forceinline__ bool stores_row(int r) const {
    return r >= first_stored_row && r < end_stored_row;
  }

  /// How many of the thread's cells in a row are in the section's middle; at least, if it is all.
  __device__ __forceinline__ int stored(int r) const { return stores_row(r) ? stored_columns : 0; }

  /// Where a warp shows its outer rows. A new `copy` each time lets one barrier serve.
  __device__ __forceinline__ T* exchange(int copy, int owner, int further = 0) const {
    constexpr int per_copy = Plan::fields * 2 * Plan::radius * warp_lanes * columns;
    return dynamic_shared<T>() +
           (owner * Plan::shared_values + copy * per_copy + lane_in_warp() * columns) +
           (Plan::ring_values + further * per_copy);
  }

  __device__ __forceinline__ void borrow_rows(level_window<Plan>& window, int copy,
                                              int further = 0) const {
    if constexpr (Plan::has_rows) {
      const int last = blockDim.x / warp_lanes - 1;
      window.borrow(exchange(copy, max(warp - 1, 0), further),
                    exchange(copy, min(warp + 1, last), further));
    }
  }

  __device__ __forceinline__ window_boundaries<Plan> walls(const equations_type& now,
                                                           level_window<Plan>& window, int plane,
                                                           double time) const {
    return {arguments, now, window, moved({x, y, 0}, Plan::streaming_axis, plane), time};
  }

  /// The derivative in the middle of the window, which is `plane` of the grid.
  template <bool MayHaveWalls, bool MayHaveArrays>
  __device__ __forceinline__ thread_patch<Plan> derivatives(const equations_type& now,
                                                            level_window<Plan>& window, int plane,
                                                            double time) const {
    using site =
        cell_site<typename Plan::scheme, MayHaveArrays ? reading::either : reading::numbers>;
    thread_patch<Plan> dxdt;
    RHODES_UNROLL
    for (int r = 0; r < rows; ++r) {
      RHODES_UNROLL
      for (int c = 0; c < columns; ++c) {
        const triple cell = moved({column[c], row[r], 0}, Plan::streaming_axis, plane);
        auto value = call_apply<typename Plan::scheme, 0>(
            now, window_source<Plan, MayHaveWalls>{window, {c, r, 0}, cell, arguments},
            site(arguments.grid, cell, time));
        RHODES_UNROLL
        for (int f = 0; f < Plan::fields; ++f) dxdt.rows[f][r][c] = part(value, f);
      }
    }
    return dxdt;
  }

  /// Stores the section's middle, in the rows that are `wanted(r)`. It has no branch, so that the
  /// work on one plane can overlap that on the next.
  template <class Wanted>
  __device__ __forceinline__ void store(const thread_patch<Plan>& result, T* plane, bool aligned,
                                        const Wanted& wanted) const {
    const frame<T>& grid = arguments.grid;
    const bool packs = columns > 1 && aligned;
    for_each_row<Plan>([&](int f, int r) {
      T* const first = plane + f * grid.size + (row[r] * grid.cells[0] + x);
      const int count = wanted(r) ? stored(r) : 0;
      store_if(packs && count > 0, first, result.rows[f][r]);
      RHODES_UNROLL
      for (int c = 0; c < columns; ++c)
        store_if(!packs && c < count, first + c, vec<T, 1>{result.rows[f][r][c]});
    });
  }

  __device__ __forceinline__ bool middle_exceeds(const thread_patch<Plan>& result, T bound) const {
    bool any = false;
    RHODES_UNROLL
    for (int c = 0; c < columns; ++c) {
      bool in_column = false;
      for_each_row<Plan>(
          [&](int f, int r) { in_column |= stores_row(r) & exceeds(result.rows[f][r][c], bound); });
      any |= in_column & (c < stored_columns);
    }
    return any;
  }

  /// Whether another section may need the thread's cells in a row.
  __device__ __forceinline__ bool is_shared(int r) const {
    const int first_x = left + arguments.halo_x;
    const int end_x = min(first_x + arguments.strip, arguments.grid.cells[0]);
    return !Plan::has_rows || r < first_stored_row + arguments.halo ||
           r >= end_stored_row - arguments.halo || x < first_x + arguments.halo ||
           x + columns > end_x - arguments.halo;
  }

  const block_arguments<T>& arguments;
  const equations_type& equations;
  int warp;
  int left;  ///< The section's first column.
  /// The thread's first cell, which may lie outside the grid, and its cells wrapped into it.
  int x;
  int y;
  int column[columns];
  int row[rows];
  int stored_columns;
  int first_stored_row;
  int end_stored_row;
};

/// Adds a stage's derivative to the step's `sum`, and gives the next stage's input or the step's
/// result.
template <class Plan, class T>
__device__ __forceinline__ thread_patch<Plan> follow_subdiagonal(const subdiagonal_link<T>& link,
                                                                 int stage,
                                                                 const thread_patch<Plan>& start,
                                                                 const thread_patch<Plan>& dxdt,
                                                                 thread_patch<Plan>& sum) {
  thread_patch<Plan> next;
  for_each_row<Plan>([&](int f, int r) {
    const auto change = link.to_sum * dxdt.rows[f][r];
    sum.rows[f][r] = stage == 0 ? change : sum.rows[f][r] + change;
    next.rows[f][r] = start.rows[f][r] +
                      (stage == Plan::stages - 1 ? sum.rows[f][r] : link.to_next * dxdt.rows[f][r]);
  });
  return next;
}

}  // namespace rhodes::detail
