// The noise of a thread's patch in an Euler step. It is a function of the cell and the step, so the
// sections that overlap a cell agree on it, and it never goes through memory.
#pragma once

#include <rhodes/rhs/stencil/kernels/section.cuh>

namespace rhodes::detail {

/// The kicks of a thread's columns in the row that starts at the state's value `start`.
template <class Plan, class T>
__device__ __forceinline__ vec<T, Plan::columns> row_of_kicks(const section<Plan>& own,
                                                              index_t step, int field,
                                                              index_t start) {
  const step_noise<T>& noise = own.arguments.noise;
  vec<T, Plan::columns> kicks;
  if (own.arguments.shares_draws) {
    const auto drawn = noise.at(step).template normals<Plan::columns>(start + own.column[0], 0);
    const T weight = noise.weights[0][0] * (noise.of_field != nullptr ? noise.of_field[field] : 1);
    RHODES_UNROLL
    for (int c = 0; c < Plan::columns; ++c) kicks[c] = weight * drawn[c];
  } else {
    RHODES_UNROLL
    for (int c = 0; c < Plan::columns; ++c)
      kicks[c] = lone_kick(noise, step, 0, start + own.column[c]);
  }
  return kicks;
}

/// Adds it to the `slope` at `values`, which lie in `plane` of the grid.
template <bool MayHaveArrays, class Plan>
__device__ __forceinline__ void add_patch_noise(const section<Plan>& own, index_t step, int plane,
                                                double time, const thread_patch<Plan>& values,
                                                thread_patch<Plan>& slope) {
  using T = typename Plan::value_type;
  using site = cell_site<typename Plan::scheme, MayHaveArrays ? reading::either : reading::numbers>;
  const frame<T>& grid = own.arguments.grid;
  RHODES_UNROLL
  for (int r = 0; r < Plan::rows; ++r) {
    const triple row = moved({0, own.row[r], 0}, Plan::march_axis, plane);
    cell_value<typename Plan::scheme> amplitudes[Plan::columns];
    RHODES_UNROLL
    for (int c = 0; c < Plan::columns; ++c) {
      RHODES_UNROLL
      for (int f = 0; f < Plan::fields; ++f) part(amplitudes[c], f) = values.rows[f][r][c];
      amplitudes[c] = amplitude_at<T>(own.equations, amplitudes[c],
                                      site(grid, moved(row, 0, own.column[c]), time));
    }
    RHODES_UNROLL
    for (int f = 0; f < Plan::fields; ++f) {
      const auto kicks = row_of_kicks<Plan, T>(own, step, f, f * grid.size + grid.index(row));
      RHODES_UNROLL
      for (int c = 0; c < Plan::columns; ++c)
        slope.rows[f][r][c] += part(amplitudes[c], f) * kicks[c];
    }
  }
}

}  // namespace rhodes::detail
