// Sums across threads, in an order that never changes.
#pragma once

#include <rhodes/core/kernels.hpp>
#include <rhodes/core/tuning.hpp>

namespace rhodes::detail {

/// The sum over each group of `lanes` neighbouring lanes, in its first. All of a warp must call it.
template <class X>
__device__ __forceinline__ X sum_over_lanes(X sum, int lanes = warp_lanes) {
  struct words {
    unsigned items[sizeof(X) / sizeof(unsigned)];
  };
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    words moved;
    memcpy(&moved, &sum, sizeof(X));
#pragma unroll
    for (unsigned& word : moved.items) word = __shfl_down_sync(~0U, word, distance);
    X other;
    memcpy(&other, &moved, sizeof(X));
    sum += other;
  }
  return sum;
}

/// The sum over a block of `tuning::block_threads`, in every thread. A barrier must part two calls.
template <class X>
__device__ __forceinline__ X sum_over_block(X sum) {
  constexpr int warps = tuning::block_threads / warp_lanes;
  __shared__ X of_warps[warps];
  sum = sum_over_lanes(sum);
  if (threadIdx.x % warp_lanes == 0) of_warps[threadIdx.x / warp_lanes] = sum;
  __syncthreads();
  sum = of_warps[0];
  for (int warp = 1; warp < warps; ++warp) sum += of_warps[warp];
  return sum;
}

}  // namespace rhodes::detail
