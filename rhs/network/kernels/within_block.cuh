// How the threads of a resident network that fits one block show their nodes to each other, and add
// up a sum. Both alternate between two copies in shared memory, so a thread that runs ahead cannot
// overwrite what a slower one is still reading.
#pragma once

#include <rhodes/core/device/warp.cuh>
#include <rhodes/core/fields.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>

namespace rhodes::detail {

static __device__ __forceinline__ sum_slot* warp_slots(int turn) {
  __shared__ sum_slot of_warps[2][warp_lanes];
  return of_warps[turn];
}

/// The sum over a block's first `threads`, in each. They are whole warps, and `meet()` is their
/// barrier. Calls take the turns 0 and 1 alternately.
template <class Sum, class Meet>
__device__ __forceinline__ Sum total_over_warps(Sum sum, int turn, unsigned threads,
                                                const Meet& meet) {
  const unsigned lane = threadIdx.x % warp_lanes;
  sum = sum_over_lanes(sum);
  if (lane == 0) warp_slots(turn)[threadIdx.x / warp_lanes].put(sum);
  meet();
  return from_first_lane(
      sum_over_lanes(lane < threads / warp_lanes ? warp_slots(turn)[lane].get<Sum>() : Sum{}));
}

/// The sum of one from each block on the launch's first axis, in every lane.
template <class Sum>
__device__ __forceinline__ Sum total_of_blocks(const sum_slot* sums) {
  Sum sum{};
  for (unsigned block = threadIdx.x % warp_lanes; block < gridDim.x; block += warp_lanes)
    sum += sums[block].get<Sum>();
  return from_first_lane(sum_over_lanes(sum));
}

template <class Sum>
__device__ __forceinline__ Sum narrow_total_in_block(const Sum& sum, int turn) {
  return total_over_warps(sum, turn, blockDim.x, [] { __syncthreads(); });
}

/// The same as a call, for the wide sums that come between steps: each copy would be slow to
/// compile.
template <class Sum>
__device__ __noinline__ Sum wide_total_in_block(Sum sum, int turn) {
  return narrow_total_in_block(sum, turn);
}

template <class Sum>
__device__ __forceinline__ Sum total_in_block(const Sum& sum, int turn) {
  return sizeof(Sum) <= sizeof(double) ? narrow_total_in_block(sum, turn)
                                       : wide_total_in_block(sum, turn);
}

struct within_block {
  static constexpr bool reads_quickly = true;
  template <class Shown>
  static constexpr bool polls = false;

  __device__ static int thread() { return threadIdx.x; }
  __device__ static index_t member() { return blockIdx.x; }
  template <class T>
  __device__ static int lane_bits(const resident_network<T>& /*network*/) {
    return 0;
  }
  template <class T>
  __device__ static bool owns(const resident_network<T>& network) {
    return thread() < network.links.nodes;
  }

  /// Spare threads repeat the last node and store nothing, which keeps the loop free of branches.
  template <class T>
  __device__ static int node(const resident_network<T>& network) {
    return ::min(thread(), network.links.nodes - 1);
  }

  template <class Shown, class T>
  class board {
   public:
    __device__ __forceinline__ board(const resident_network<T>& network, int node)
        : home_(network.homes != nullptr ? network.homes[node] : node) {
      // The shuffle hides the address from the compiler, which would work it out in each stage.
      const auto address = static_cast<unsigned>(__cvta_generic_to_shared(dynamic_shared<T>()));
      shown_ = static_cast<T*>(__cvta_shared_to_generic(__shfl_sync(~0U, address, 0)));
    }

    /// All threads call this together. It returns a reader for `gather_terms`.
    __device__ __forceinline__ auto show(const resident_network<T>& network, const Shown& own,
                                         bool stores) {
      T* const copy = shown_ + half_ * width<Shown>;
      half_ = network.links.nodes - half_;
      if (stores) store_packed(copy, home_, own);
      __syncthreads();
      return [copy](int place) { return load_packed<Shown>(copy, place); };
    }

    template <class Sum>
    __device__ __forceinline__ Sum total(const resident_network<T>& /*network*/, Sum sum) {
      turn_ = 1 - turn_;
      return total_in_block(sum, turn_);
    }

   private:
    const int home_;
    T* shown_;
    int half_ = 0;
    int turn_ = 0;
  };
};

}  // namespace rhodes::detail
