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

/// Sets bit `bit` of an array that many threads share.
// NOLINTNEXTLINE(readability-non-const-parameter)
RHODES_INLINE void set_bit(unsigned* words, index_t bit) {
#ifdef __CUDA_ARCH__
  atomicOr(words + (bit >> 5), 1U << (bit & 31));
#else
  __atomic_fetch_or(words + (bit >> 5), 1U << (bit & 31), __ATOMIC_RELAXED);
#endif
}

/// Clears those bits of a shared word that are this thread's `own`, and returns the ones that were
/// set. No thread may set any meanwhile.
// NOLINTNEXTLINE(readability-non-const-parameter)
RHODES_INLINE unsigned take_bits(unsigned* word, unsigned own) {
#ifdef __CUDA_ARCH__
  const unsigned found = *word & own;
  if (found != 0) atomicAnd(word, ~found);
#else
  const unsigned found = __atomic_load_n(word, __ATOMIC_RELAXED) & own;
  if (found != 0) __atomic_fetch_and(word, ~found, __ATOMIC_RELAXED);
#endif
  return found;
}

/// The place of the lowest bit that is set. There must be one.
RHODES_INLINE int lowest_bit(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

/// For each thread whose `flags` are not 0: calls `work(item, flags, share, shares)` with that
/// thread's values, in all the threads of its warp that are at this call too.
template <class Work>
RHODES_INLINE void share_in_warp(int item, unsigned flags, const Work& work) {
#ifdef __CUDA_ARCH__
  const unsigned active = __activemask();
  const int share = __popc(active & ((1U << threadIdx.x % 32) - 1));
  for (unsigned left = __ballot_sync(active, flags != 0); left != 0; left &= left - 1) {
    const int lane = lowest_bit(left);
    work(__shfl_sync(active, item, lane), __shfl_sync(active, flags, lane), share, __popc(active));
  }
#else
  if (flags != 0) work(item, flags, 0, 1);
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
