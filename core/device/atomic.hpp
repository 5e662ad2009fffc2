// What threads do together, on either device.
#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes::detail {

/// Adds to a count that many threads share, and returns what it was.
// NOLINTNEXTLINE(readability-non-const-parameter)
RHODES_INLINE index_t fetch_add(index_t* count, index_t amount) {
#ifdef __CUDA_ARCH__
  using word = unsigned long long;
  return static_cast<index_t>(atomicAdd(reinterpret_cast<word*>(count), static_cast<word>(amount)));
#else
  return __atomic_fetch_add(count, amount, __ATOMIC_RELAXED);
#endif
}

/// Whether `condition` holds here, and in whichever threads of the warp are at this call too.
RHODES_INLINE bool holds_for_warp(bool condition) {
#ifdef __CUDA_ARCH__
  return __all_sync(__activemask(), condition) != 0;
#else
  return condition;
#endif
}

}  // namespace rhodes::detail
