// How some of a block's warps, or several blocks that are all resident, wait for each other.
#pragma once

#include <rhodes/core/device/kernels.hpp>

namespace rhodes::detail {

/// A block's warps may meet here from different places in the code.
__device__ __forceinline__ void meet_in_block() { asm volatile("barrier.sync 0;" ::: "memory"); }

/// The same for some of its warps, which have so many threads, at one of its 15 other barriers.
__device__ __forceinline__ void meet_among(int threads, int barrier = 1) {
  asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

/// One thread of each block on the launch's first axis calls this, between two barriers of its
/// block. The counter starts as zero, and their arrivals add up to its top bit.
__device__ __forceinline__ void meet_in_team(unsigned* counter) {
  constexpr unsigned top = 0x80000000U;
  const unsigned share = blockIdx.x == 0 ? top - (gridDim.x - 1) : 1;
  unsigned before = 0;
  asm volatile("atom.add.release.gpu.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(counter), "r"(share)
               : "memory");
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
  // Each acquire empties the first-level cache, which other warps are using.
  for (unsigned now = before; ((now ^ before) & top) == 0;)
    asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(now) : "l"(counter) : "memory");
  asm volatile("fence.acquire.gpu;" ::: "memory");
#else
  for (unsigned now = before; ((now ^ before) & top) == 0;)
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(counter) : "memory");
#endif
}

/// An all-gather within a cluster: each block has an array with a part for every block, and copies
/// its own part to the others. Turns alternate between two arrays. Before sm_90 it does nothing.
class cluster_gather {
 public:
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  /// All threads call this first.
  __device__ __forceinline__ static void open() {
    if (threadIdx.x < 2) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier(threadIdx.x)));
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    close();
  }

  /// And this last, so that no block ends while a copy still reads its memory.
  __device__ __forceinline__ static void close() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  }

  /// For each thread that has written to its block's part, before the block's barrier.
  __device__ __forceinline__ static void publish() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  /// For all threads, after that barrier. `bytes` are those of a part, a multiple of 16.
  __device__ __forceinline__ static void gather(const void* array, unsigned bytes, unsigned turn) {
    const unsigned own = barrier(turn % 2);
    if (threadIdx.x == blockIdx.x) {
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(own),
                   "r"((gridDim.x - 1) * bytes)
                   : "memory");
    } else if (threadIdx.x < gridDim.x) {
      const unsigned from = address(array) + blockIdx.x * bytes;
      asm volatile(
          "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, "
          "[%3];" ::"r"(in_block(from, threadIdx.x)),
          "r"(from), "r"(bytes), "r"(in_block(own, threadIdx.x))
          : "memory");
    }
    __syncwarp();
    for (unsigned is_done = 0; is_done == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
          "selp.u32 %0, 1, 0, p; }"
          : "=r"(is_done)
          : "r"(own), "r"(turn / 2 % 2)
          : "memory");
    }
  }

 private:
  __device__ __forceinline__ static unsigned address(const void* shared) {
    return static_cast<unsigned>(__cvta_generic_to_shared(shared));
  }
  __device__ __forceinline__ static unsigned barrier(unsigned which) {
    __shared__ stl::uint64_t barriers[2];
    return address(barriers + which);
  }
  __device__ __forceinline__ static unsigned in_block(unsigned shared, unsigned block) {
    unsigned there = 0;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(there) : "r"(shared), "r"(block));
    return there;
  }
#else
  __device__ static void open() {}
  __device__ static void close() {}
  __device__ static void publish() {}
  __device__ static void gather(const void* /*array*/, unsigned /*bytes*/, unsigned /*turn*/) {}
#endif
};

}  // namespace rhodes::detail
