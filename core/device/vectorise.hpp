// One binary serves every x86-64 processor: a hot loop is compiled once per vector width, and the
// widest that the processor has is chosen when it runs.
#pragma once

namespace rhodes::detail {

enum class vector_width { baseline, avx2, avx512 };

#ifdef RHODES_JIT_VECTOR_WIDTH
// Code that is compiled at run time serves only this processor.
constexpr vector_width widest_vectors() { return vector_width(RHODES_JIT_VECTOR_WIDTH); }
#else
vector_width widest_vectors();
#endif

#ifdef __x86_64__
// g++ would move a call into the branch that uses its result, where it has no vector form. Before
// version 12, this attribute forgets the command line's options.
#ifdef __clang__
#define RHODES_FOR_VECTORS(features, options) __attribute__((target(features), flatten))
#else
#define RHODES_FOR_VECTORS(features, options) \
  __attribute__((target(features), flatten,   \
                 optimize("no-tree-sink,no-math-errno,no-trapping-math" options)))
#endif

template <class Loop>
RHODES_FOR_VECTORS("avx512f,avx512dq,avx512vl,fma", "")
void with_avx512(const Loop& loop) {
  loop();
}

template <class Loop>
RHODES_FOR_VECTORS("avx2,fma", "")
void with_avx2(const Loop& loop) {
  loop();
}

template <class Loop>
RHODES_FOR_VECTORS("avx512f,avx512dq,avx512vl", ",fp-contract=off")
void with_unfused_avx512(const Loop& loop) {
  loop();
}

template <class Loop>
RHODES_FOR_VECTORS("avx2", "")
void with_unfused_avx2(const Loop& loop) {
  loop();
}

#undef RHODES_FOR_VECTORS

// Few processors need this one, so it is compiled for size, which takes less time.
template <class Loop>
__attribute__((cold, flatten, noinline)) void with_sse2(const Loop& loop) {
  loop();
}
#endif

/// Calls `loop()`, with all that it calls inlined and compiled for this processor's vectors.
/// Without `Fuses`, no product is fused with a sum, so arithmetic rounds as it does in other code.
template <bool Fuses = true, class Loop>
void vectorised(const Loop& loop) {
#ifdef __x86_64__
  const vector_width width = widest_vectors();
  if constexpr (Fuses) {
    if (width == vector_width::avx512) return with_avx512(loop);
    if (width == vector_width::avx2) return with_avx2(loop);
  } else {
    if (width == vector_width::avx512) return with_unfused_avx512(loop);
    if (width == vector_width::avx2) return with_unfused_avx2(loop);
  }
  with_sse2(loop);
#else
  loop();
#endif
}

}  // namespace rhodes::detail
