// The passes over large matrices that go around the vendor's routines.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/linalg/dense/kernels/team.cuh>

namespace rhodes::detail {

/// The members of a batch that a chunk holds: a range, or those listed.
struct chunk {
  index_t first = 0;
  int count = 0;
  const index_t* listed = nullptr;

  RHODES_FN index_t operator[](index_t slot) const {
    return listed == nullptr ? first + slot : listed[first + slot];
  }
};

inline constexpr int pass_warps = 8;

/// Sets each entry of `to` to what `source` gives, whichever way either lies in memory. `source`
/// has `is_column_major()`, `skips(slot, top, left)` for a square of 32, `member(slot)` of `to`,
/// and `operator()(slot, row, column)`.
template <class T, class Source>
__global__ __launch_bounds__(pass_warps* warp_lanes) void fill_kernel(
    const __grid_constant__ batch<T> to, const __grid_constant__ Source source) {
  __shared__ T square[warp_lanes][warp_lanes + 1];
  const int down = divide_up(to.rows, warp_lanes);
  const index_t slot = blockIdx.x / down;
  const int top = blockIdx.x % down * warp_lanes;
  const int lane = threadIdx.x % warp_lanes;
  const int warp = threadIdx.x / warp_lanes;
  const auto visit = [&](int left, bool by_columns, const auto& action) {
#pragma unroll
    for (int k = 0; k < warp_lanes / pass_warps; ++k) {
      const int i = by_columns ? lane : warp + k * pass_warps;
      const int j = by_columns ? warp + k * pass_warps : lane;
      if (top + i < to.rows && left + j < to.columns) action(square[i][j], top + i, left + j);
    }
  };
  for (int left = 0; left < to.columns; left += warp_lanes) {
    if (source.skips(slot, top, left)) continue;
    visit(left, source.is_column_major(),
          [&](T& held, int i, int j) { held = source(slot, i, j); });
    __syncthreads();
    visit(left, to.is_column_major(),
          [&](T& held, int i, int j) { to(source.member(slot), i, j) = held; });
    __syncthreads();
  }
}

template <class T, class Source>
void fill(const context& ctx, index_t count, const batch<T>& to, const Source& source) {
  gpu_of(ctx).launch(RHODES_KERNEL(fill_kernel<T, Source>),
                     {count * divide_up(to.rows, warp_lanes), pass_warps * warp_lanes}, to, source);
}

/// What a block that looks at one member can do together.
struct member_block {
  static constexpr int threads = pass_warps * warp_lanes;

  __device__ static bool any(bool holds) { return __syncthreads_or(holds); }

  template <class T>
  __device__ static T sum(T value) {
    __shared__ T room[pass_warps];
    return team<16>::sum(value, room);
  }

  /// Calls `action(entry)` for a share of the member's entries.
  template <class T, class Action>
  __device__ static void share(const batch<T>& a, index_t member, const Action& action) {
    const batch<T> along = a.is_column_major() ? a : a.transposed();
    const int lanes = along.columns < pass_warps ? threads : warp_lanes;
    for (int j = threadIdx.x / lanes; j < along.columns; j += threads / lanes) {
#pragma unroll 4
      for (int i = threadIdx.x % lanes; i < along.rows; i += lanes) action(along(member, i, j));
    }
  }

  template <class T>
  __device__ static bool is_finite(const batch<T>& a, index_t member) {
    bool broken = false;
    share(a, member, [&broken](T entry) { broken |= !is_number(entry); });
    return !any(broken);
  }
};

template <class Body>
__global__ __launch_bounds__(member_block::threads) void member_kernel(
    const __grid_constant__ Body body) {
  body(index_t{blockIdx.x});
}

/// Calls `body(slot)` in every thread of a block, for each slot.
template <class Body>
void for_each_member(const context& ctx, index_t count, const Body& body) {
  gpu_of(ctx).launch(RHODES_KERNEL(member_kernel<Body>), {count, member_block::threads}, body);
}

template <class Body>
__global__ __launch_bounds__(member_block::threads) void line_kernel(int lines, const
                                                                     __grid_constant__ Body body) {
  const int blocks = divide_up(lines, pass_warps);
  const int line = blockIdx.x % blocks * pass_warps + threadIdx.x / warp_lanes;
  if (line < lines) body(blockIdx.x / blocks, line, threadIdx.x % warp_lanes);
}

/// Calls `body(slot, line, lane)` in every lane of a warp, for each line of each slot.
template <class Body>
void for_each_line(const context& ctx, index_t count, int lines, const Body& body) {
  gpu_of(ctx).launch(RHODES_KERNEL(line_kernel<Body>),
                     {count * divide_up(lines, pass_warps), member_block::threads}, lines, body);
}

}  // namespace rhodes::detail
