// Sums across threads, in an order that never changes.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/core/tuning.hpp>

namespace rhodes::detail {

/// Applies a shuffle to each of its words.
template <class X, class Shuffle>
__device__ __forceinline__ X shuffled(X value, const Shuffle& shuffle) {
  unsigned words[sizeof(X) / sizeof(unsigned)];
  memcpy(words, &value, sizeof(X));
#pragma unroll
  for (unsigned& word : words) word = shuffle(word);
  memcpy(&value, words, sizeof(X));
  return value;
}

template <class X>
__device__ __forceinline__ X from_first_lane(const X& value) {
  return shuffled(value, [](unsigned word) { return __shfl_sync(~0U, word, 0); });
}

/// The sum over each group of `lanes` neighbouring lanes, in its first. All of a warp must call it.
template <class X>
__device__ __forceinline__ X sum_over_lanes(X sum, int lanes = warp_lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    sum += shuffled(sum, [=](unsigned word) { return __shfl_down_sync(~0U, word, distance); });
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
