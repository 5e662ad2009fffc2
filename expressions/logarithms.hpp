// Those that expressions have beside core/math.hpp's. They are exact at whole powers of their base,
// so that floor(log10(1000)) is 3, which CUDA's own do not promise.
#pragma once

#include <rhodes/core/dual.hpp>

namespace rhodes::detail {

template <real T>
RHODES_INLINE T whole_if_near(T y) {
  constexpr double rounding = sizeof(T) == sizeof(float) ? 0x1p-23 : 0x1p-52;
  const T whole = rhodes::floor(y + T(0.5));
  return rhodes::abs(y - whole) <= T(rounding) * rhodes::abs(whole) ? whole : y;
}

}  // namespace rhodes::detail

#define RHODES_LOGARITHM(name, log_of_base)                                                       \
  namespace rhodes {                                                                              \
  RHODES_INLINE float name(float x) { return detail::whole_if_near(detail::inexact::name(x)); }   \
  RHODES_INLINE double name(double x) { return detail::whole_if_near(detail::inexact::name(x)); } \
  template <real T, int N>                                                                        \
  RHODES_INLINE dual<T, N> name(dual<T, N> x) {                                                   \
    return {name(x.value), detail::chain<T>(1 / (T(log_of_base) * x.value), x)};                  \
  }                                                                                               \
  }

RHODES_LOGARITHM(log2, 0.6931471805599453)
RHODES_LOGARITHM(log10, 2.302585092994046)

#undef RHODES_LOGARITHM
