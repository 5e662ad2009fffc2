// A temporal block reads the state once, takes some steps in registers, and writes it once. This is
// what both kernels that make temporal blocks need for their ends.
#pragma once

#include <rhodes/rhs/stencil/kernel_arguments.hpp>

namespace rhodes::detail {

/// The shuffle tells the compiler that a warp's lanes agree.
__device__ __forceinline__ int warp_in_block() {
  return __shfl_sync(~0U, threadIdx.x / warp_lanes, 0);
}
__device__ __forceinline__ int lane_in_warp() { return threadIdx.x % warp_lanes; }

/// One temporal block of a launch. The two buffers take turns.
template <class T>
struct temporal_block {
  __device__ __forceinline__ temporal_block(const block_arguments<T>& arguments, int number)
      : guard{arguments.guard, nullptr, arguments.first_step + number * arguments.steps_per_block},
        from(number % 2 == 0 ? arguments.from : arguments.to),
        to(number % 2 == 0 ? arguments.to : arguments.from),
        bound(static_cast<T>(arguments.guard->bound)),
        halted_(guard.halted()) {}

  /// Whether an earlier temporal block has halted the run. Ask after the first loads, which then
  /// overlap it.
  __device__ __forceinline__ bool halted() const { return __any_sync(~0U, halted_); }

  step_guard guard;
  const T* from;
  T* to;
  T bound;

 private:
  bool halted_;
};

/// Gives back what it was given `Length` calls before.
template <class X, int Length>
struct delay_line {
  __device__ __forceinline__ X exchange(const X& newest) {
    const X oldest = held[0];
    RHODES_UNROLL
    for (int i = 1; i < Length; ++i) held[i - 1] = held[i];
    held[Length - 1] = newest;
    return oldest;
  }

  X held[Length];
};

/// A predicated store, where the compiler would branch around the sums that it needs.
template <class T, int Count>
__device__ __forceinline__ void store_if(bool wanted, T* to, const vec<T, Count>& values) {
#define RHODES_STORE_IF(instruction, ...)                                        \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global." instruction \
               "; }" ::"r"(int{wanted}),                                         \
               "l"(to + i), __VA_ARGS__)
  constexpr int per_store = Count * sizeof(T) > 16 ? 16 / sizeof(T) : Count;
  RHODES_UNROLL
  for (int i = 0; i < Count; i += per_store) {
    const T* from = &values[i];
    if constexpr (sizeof(T) == 8 && per_store == 1)
      RHODES_STORE_IF("f64 [%1], %2", "d"(from[0]));
    else if constexpr (sizeof(T) == 8)
      RHODES_STORE_IF("v2.f64 [%1], {%2, %3}", "d"(from[0]), "d"(from[1]));
    else if constexpr (per_store == 1)
      RHODES_STORE_IF("f32 [%1], %2", "f"(from[0]));
    else if constexpr (per_store == 2)
      RHODES_STORE_IF("v2.f32 [%1], {%2, %3}", "f"(from[0]), "f"(from[1]));
    else
      RHODES_STORE_IF("v4.f32 [%1], {%2, %3, %4, %5}", "f"(from[0]), "f"(from[1]), "f"(from[2]),
                      "f"(from[3]));
  }
#undef RHODES_STORE_IF
}

/// A barrier for a cooperative launch: a block may work on after it arrives, and before it
/// waits. A whole warp does the waiting: after `grid.sync()`, where one lane does, the compiler no
/// longer counts on converged warps, and planes take 15% more instructions.
class grid_barrier {
 public:
  __device__ __forceinline__ grid_barrier(unsigned* arrivals, int warp)
      : grid_barrier(arrivals, warp, blockIdx.x, gridDim.x) {}
  /// For only some `blocks`, among which this one has a `number`.
  __device__ __forceinline__ grid_barrier(unsigned* arrivals, int warp, unsigned number,
                                          unsigned blocks)
      : arrivals_(arrivals), waits_(warp == 0), share_(number == 0 ? top - (blocks - 1) : 1) {}

  __device__ __forceinline__ void arrive() {
    __syncthreads();
    asm volatile(
        "{ .reg .pred p; setp.eq.u32 p, %3, 0; @p atom.release.gpu.global.add.u32 %0, [%1], %2; }"
        : "+r"(before_)
        : "l"(arrivals_), "r"(share_), "r"(threadIdx.x)
        : "memory");
  }

  __device__ __forceinline__ void wait() const {
    if (waits_) {
      const unsigned before = __shfl_sync(~0U, before_, 0);
      unsigned now = 0;
      do {
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(now) : "l"(arrivals_) : "memory");
      } while (__any_sync(~0U, ((now ^ before) & top) == 0));
    }
    __syncthreads();
  }

 private:
  static constexpr unsigned top = 1U << 31;
  unsigned* arrivals_;
  bool waits_;
  unsigned share_;  // All blocks together add 2^31, so the last to arrive flips the top bit.
  unsigned before_ = 0;
};

}  // namespace rhodes::detail
