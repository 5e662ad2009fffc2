// Those that expressions have beside core/math.hpp's. They are exact at whole powers of their base,
// as a quotient of natural logarithms is not.
#pragma once

#include <rhodes/core/dual.hpp>

#define RHODES_LOGARITHM(name, log_of_base)                                      \
  namespace rhodes {                                                             \
  RHODES_INLINE float name(float x) { return ::name##f(x); }                     \
  RHODES_INLINE double name(double x) { return ::name(x); }                      \
  template <real T, int N>                                                       \
  RHODES_INLINE dual<T, N> name(dual<T, N> x) {                                  \
    return {name(x.value), detail::chain<T>(1 / (T(log_of_base) * x.value), x)}; \
  }                                                                              \
  }

RHODES_LOGARITHM(log2, 0.6931471805599453)
RHODES_LOGARITHM(log10, 2.302585092994046)

#undef RHODES_LOGARITHM
