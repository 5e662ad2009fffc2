#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes {
namespace detail {

template <class Body, int... Indices>
RHODES_INLINE void for_each_of(const Body& body, stl::integer_sequence<int, Indices...> /*all*/) {
  (body(Indices), ...);
}

/// Calls `body(i)` for i in [0, Count). A stencil's kernel holds thousands of short ones. Without
/// loops nvcc takes half the time over it, but spills more, so only built-in models ask for that.
template <int Count, class Body>
RHODES_INLINE void for_each_index(const Body& body) {
#if defined(__CUDA_ARCH__) && defined(RHODES_QUICK_BUILD)
  constexpr bool is_short = Count <= 8;
#else
  constexpr bool is_short = false;
#endif
  if constexpr (is_short) {
    for_each_of(body, stl::make_integer_sequence<int, Count>{});
  } else {
    RHODES_UNROLL
    for (int i = 0; i < Count; ++i) body(i);
  }
}

}  // namespace detail

/// The N variables of one site, as in `vec<T, 2>{u, v}` or `auto [u, v] = own.items`.
template <class T, int N>
struct vec {
  T items[N];

  RHODES_INLINE T& operator[](int i) { return items[i]; }
  RHODES_INLINE const T& operator[](int i) const { return items[i]; }

  RHODES_INLINE vec& operator+=(const vec& b) {
    detail::for_each_index<N>([&](int i) { items[i] += b[i]; });
    return *this;
  }
  friend RHODES_INLINE vec operator*(T factor, vec a) {
    detail::for_each_index<N>([&](int i) { a[i] *= factor; });
    return a;
  }
  friend RHODES_INLINE vec operator*(const vec& a, T factor) { return factor * a; }
  friend RHODES_INLINE vec operator-(const vec& a) { return T(-1) * a; }
  friend RHODES_INLINE vec operator+(vec a, const vec& b) { return a += b; }
  friend RHODES_INLINE vec operator-(vec a, const vec& b) { return a += -b; }
};

}  // namespace rhodes
