// The noise of a thread's patch in an Euler step. It is a function of the cell and the step, so the
// sections that overlap a cell agree on it, and it never goes through memory.
#pragma once

#include <rhodes/rhs/stencil/kernels/section.cuh>

namespace rhodes::detail {

/// Lane j of each four gives row j of a matrix, and gets column j.
__device__ __forceinline__ vec<float, 4> transposed_in_quad(vec<float, 4> row) {
  RHODES_UNROLL
  for (int bit = 1; bit <= 2; bit *= 2) {
    const bool is_high = (lane_in_warp() & bit) != 0;
    RHODES_UNROLL
    for (int k = 0; k < 4; ++k) {
      if ((k & bit) != 0) continue;
      const float swapped = __shfl_xor_sync(~0U, is_high ? row[k] : row[k + bit], bit);
      row[k] = is_high ? swapped : row[k];
      row[k + bit] = is_high ? row[k + bit] : swapped;
    }
  }
  return row;
}

template <class Plan>
class patch_noise {
 public:
  using T = typename Plan::value_type;

  __device__ __forceinline__ patch_noise(const section<Plan>& own, index_t step, int plane)
      : own_(own), noise_(own.arguments.noise), step_(step), plane_(plane) {}

  /// Adds it to the `dxdt` at `values`. Without `AnyCase`, the launch must share its draws and
  /// have no arrays, and this has no branch.
  template <bool AnyCase>
  __device__ __forceinline__ void add(double time, const thread_patch<Plan>& values,
                                      thread_patch<Plan>& dxdt) const {
    using site = cell_site<typename Plan::scheme, AnyCase ? reading::either : reading::numbers>;
    thread_patch<Plan> increments;
    RHODES_UNROLL
    for (int f = 0; f < Plan::fields; ++f) {
      if (!AnyCase || own_.arguments.shares_draws)
        draw_together(f, increments.rows[f]);
      else
        draw_singly(f, increments.rows[f]);
    }
    RHODES_UNROLL
    for (int r = 0; r < rows; ++r) {
      RHODES_UNROLL
      for (int c = 0; c < columns; ++c) {
        cell_value<typename Plan::scheme> held;
        RHODES_UNROLL
        for (int f = 0; f < Plan::fields; ++f) part(held, f) = values.rows[f][r][c];
        auto amplitude =
            amplitude_at<T>(own_.equations, held,
                            site(own_.arguments.grid, cell(own_.column[c], own_.row[r]), time));
        RHODES_UNROLL
        for (int f = 0; f < Plan::fields; ++f)
          dxdt.rows[f][r][c] += part(amplitude, f) * increments.rows[f][r][c];
      }
    }
  }

 private:
  static constexpr int rows = Plan::rows;
  static constexpr int columns = Plan::columns;

  __device__ __forceinline__ triple cell(int column, int row) const {
    return moved({column, row, 0}, Plan::streaming_axis, plane_);
  }
  __device__ __forceinline__ index_t value(int field, int column, int row) const {
    const frame<T>& grid = own_.arguments.grid;
    return field * grid.size + grid.index(cell(column, row));
  }

  __device__ __forceinline__ void draw_together(int field,
                                                vec<T, columns> (&increments)[rows]) const {
    const noise_address where = noise_.at(step_);
    const T weight =
        noise_.weights[0][0] * (noise_.of_field != nullptr ? noise_.of_field[field] : 1);
    if constexpr (columns == 1 && rows == normals_per_block &&
                  Plan::halo % normals_per_block == 0) {
      // Four lanes have a square of cells, and each draws one of its rows.
      const int row = modulo(own_.y + lane_in_warp() % rows, own_.arguments.grid.cells[1]);
      const auto drawn =
          transposed_in_quad(where.normals<rows>(value(field, own_.column[0] & -rows, row), 0));
      RHODES_UNROLL
      for (int r = 0; r < rows; ++r) increments[r][0] = weight * drawn[r];
    } else {
      RHODES_UNROLL
      for (int r = 0; r < rows; ++r) {
        const auto drawn = where.normals<columns>(value(field, own_.column[0], own_.row[r]), 0);
        RHODES_UNROLL
        for (int c = 0; c < columns; ++c) increments[r][c] = weight * drawn[c];
      }
    }
  }

  __device__ __forceinline__ void draw_singly(int field,
                                              vec<T, columns> (&increments)[rows]) const {
    RHODES_UNROLL
    for (int r = 0; r < rows; ++r) {
      RHODES_UNROLL
      for (int c = 0; c < columns; ++c)
        increments[r][c] =
            wiener_increment(noise_, step_, 0, value(field, own_.column[c], own_.row[r]), 0);
    }
  }

  const section<Plan>& own_;
  const step_noise<T>& noise_;
  index_t step_;
  int plane_;
};

}  // namespace rhodes::detail
