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
#endif

}  // namespace rhodes::detail
