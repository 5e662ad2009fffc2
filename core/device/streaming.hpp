// Loads and stores of values that will not be needed again soon. On the GPU they leave the cache
// to the values that a gather reads at random.
#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes::detail {

template <class T>
RHODES_INLINE T load_once(const T* from) {
#ifdef __CUDA_ARCH__
  return __ldcs(from);
#else
  return *from;
#endif
}

template <class T>
RHODES_INLINE void store_once(T* to, T value) {
#ifdef __CUDA_ARCH__
  __stcs(to, value);
#else
  *to = value;
#endif
}

}  // namespace rhodes::detail
