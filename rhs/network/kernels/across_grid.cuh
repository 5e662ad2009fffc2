// The same as `within_block`, for a network that is spread over the GPU.
//
// A block reads its own nodes from shared memory, and others from the second-level cache. A barrier
// across the GPU would cost half of a stage and empty the first-level cache, so a reader just asks
// again while a place is blank. Stages take the copies of a ring in turn. Each thread blanks its
// place half a ring ahead, and a barrier at least once in that many stages keeps the blanking after
// the last reads of that copy, and before the next.
//
// Asking again would keep all of a wide node's values in registers, even those that no link reads.
// Such nodes have two copies, and a barrier in every stage.
//
// With threads to spare, several lanes repeat a node, and share its links. The first owns it.
#pragma once

#include <rhodes/rhs/network/kernels/posted.cuh>
#include <rhodes/rhs/network/kernels/within_block.cuh>

#include <cooperative_groups.h>

namespace rhodes::detail {

struct across_grid {
  static constexpr bool reads_quickly = false;
  template <class Shown>
  static constexpr bool polls = sizeof(Shown) <= tuning::max_polled_bytes;

  __device__ static int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
  __device__ static index_t member() { return 0; }

  template <class T>
  __device__ static int lane_bits(const resident_network<T>& network) {
    return network.lane_bits;
  }
  template <class T>
  __device__ static int own_place(const resident_network<T>& network) {
    return thread() >> network.lane_bits;
  }
  template <class T>
  __device__ static bool owns(const resident_network<T>& network) {
    const int place = own_place(network);
    return place < network.links.nodes && place << network.lane_bits == thread();
  }

  template <class T>
  __device__ static int node(const resident_network<T>& network) {
    const int place = ::min(own_place(network), network.links.nodes - 1);
    return network.thread_nodes != nullptr ? network.thread_nodes[place] : place;
  }

  template <class Shown, class T>
  struct reader {
    __device__ __forceinline__ Shown operator()(int place) const {
      // One load serves both memories. Two, into the same registers, would wait for each other.
      const unsigned within = place - blockIdx.x * blockDim.x;
      const bool is_near = within < places_in_block;
      const T* const from =
          (is_near ? near : far) + index_t{is_near ? within : place} * width<Shown>;
      if constexpr (polls<Shown>)
        return posted<Shown, T>::read(from);
      else
        return load_packed<Shown>(from, 0);
    }
    __device__ __forceinline__ static bool is_early(const Shown& values) {
      return posted<Shown, T>::has_blank(values);
    }

    const T* near;
    const T* far;
    unsigned places_in_block;
  };

  template <class Shown, class T>
  class board {
   public:
    __device__ __forceinline__ board(const resident_network<T>& network, int /*node*/) {
      if constexpr (polls<Shown>) {
        if (!owns(network)) return;
        for (int copy = 0; copy < network.half_ring; ++copy) post(network, copy, values::blank());
      }
    }

    __device__ __forceinline__ reader<Shown, T> show(const resident_network<T>& network, Shown own,
                                                     bool stores) {
      const int half = network.half_ring;
      copy_ = copy_ + 1 == 2 * half ? 0 : copy_ + 1;
      if constexpr (polls<Shown>) {
        if (stages_to_barrier_ == 0) barrier(network);
        --stages_to_barrier_;
        own = values::never_blank(own);
        if (stores) post(network, copy_, own);
        if (stores) post(network, copy_ < half ? copy_ + half : copy_ - half, values::blank());
      } else if (stores) {
        store_packed(in_ring(network, copy_, 0), own_place(network), own);
      }
      const unsigned kept = network.places_in_block;
      T* const near = dynamic_shared<T>() + (copy_ & 1) * kept * width<Shown>;
      if (kept > 0) store_packed(near, threadIdx.x, own);
      if constexpr (polls<Shown>)
        __syncthreads();
      else
        barrier(network);
      return {near, in_ring(network, copy_, 0), kept};
    }

    template <class Sum>
    __device__ __forceinline__ Sum total(const resident_network<T>& network, Sum sum) {
      turn_ = 1 - turn_;
      sum_slot* const sums = network.block_sums + turn_ * gridDim.x;
      sum = total_in_block(sum, turn_);
      if (threadIdx.x == 0) sums[blockIdx.x].put(sum);
      barrier(network);
      return total_of_blocks<Sum>(sums);
    }

   private:
    using values = posted<Shown, T>;

    __device__ __forceinline__ static T* in_ring(const resident_network<T>& network, int copy,
                                                 int place) {
      return network.exchange + index_t{copy * network.links.nodes + place} * width<Shown>;
    }
    __device__ __forceinline__ static void post(const resident_network<T>& network, int copy,
                                                const Shown& shown) {
      values::write(in_ring(network, copy, own_place(network)), shown);
    }
    __device__ __forceinline__ void barrier(const resident_network<T>& network) {
      cooperative_groups::this_grid().sync();
      stages_to_barrier_ = network.half_ring;
    }

    int copy_ = -1;
    int stages_to_barrier_ = 0;
    int turn_ = 0;
  };
};

}  // namespace rhodes::detail
