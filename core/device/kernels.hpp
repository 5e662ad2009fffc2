// What the kernels of every family share.
#pragma once

#include <rhodes/core/compiler.hpp>

#ifdef __CUDACC__
/// The `kernel_handle` of a kernel, or null for a compiler that has none.
#define RHODES_KERNEL(...) reinterpret_cast<const void*>(&__VA_ARGS__)
#else
#define RHODES_KERNEL(...) nullptr
#endif

namespace rhodes::detail {

inline constexpr int warp_lanes = 32;

#ifdef __CUDACC__
template <class X>
__device__ __forceinline__ X* dynamic_shared() {
  extern __shared__ __align__(16) unsigned char shared_bytes[];
  return reinterpret_cast<X*>(shared_bytes);
}

/// Programmatic dependent launch: waits until the kernels before this one have ended, and then
/// lets the next be made ready. It does nothing in a kernel that was not started early.
__device__ __forceinline__ void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Brings a kernel's argument into the constant cache, so that a small kernel that was started
/// early has its misses while it waits. The sleep only keeps the reads from being dropped.
template <class Body>
__device__ __forceinline__ void prefetch_argument(const Body& body) {
  constexpr unsigned line = 64;
  constexpr unsigned max_blocks = 256;
  if (sizeof(Body) <= line || gridDim.x * gridDim.y > max_blocks) return;
  unsigned sum = 0;
#pragma unroll
  for (unsigned at = 0; at < sizeof(Body); at += line)
    sum += reinterpret_cast<const unsigned char*>(&body)[at];
  if (sum == 1) __nanosleep(0);
}

template <class Body>
__global__ void for_each_kernel(index_t count, const __grid_constant__ Body body) {
  prefetch_argument(body);
  await_earlier_kernels();
  const index_t i = index_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}
#endif

/// The same for the CPU, for the items in [first, last).
template <class Body>
void for_each_in(const void* body, index_t first, index_t last) {
  const Body copy = *static_cast<const Body*>(body);
  for (index_t i = first; i < last; ++i) copy(i);
}

}  // namespace rhodes::detail
