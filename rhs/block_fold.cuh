// A reduction over the threads of a block, in an order that never changes.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/rhs/reduction.hpp>

namespace rhodes::detail {

/// The first thread has the result. All call it, and a barrier must part two calls.
__device__ __forceinline__ double fold_over_block(pass_kind kind, double total) {
  const auto over_warp = [kind](double own) {
    RHODES_UNROLL
    for (int distance = warp_lanes / 2; distance > 0; distance /= 2)
      own = folded(kind, own, __shfl_down_sync(~0U, own, distance));
    return own;
  };
  __shared__ double of_warps[warp_lanes];
  total = over_warp(total);
  if (threadIdx.x % warp_lanes == 0) of_warps[threadIdx.x / warp_lanes] = total;
  __syncthreads();
  if (threadIdx.x >= warp_lanes) return total;
  return over_warp(threadIdx.x < blockDim.x / warp_lanes ? of_warps[threadIdx.x]
                                                         : neutral_for(kind));
}

}  // namespace rhodes::detail
