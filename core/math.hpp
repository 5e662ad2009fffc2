// Functions for equations. Unlike the unqualified ones they keep float in float under every
// compiler, take dual numbers, and vectorise on the CPU without -ffast-math.
#pragma once

#include <rhodes/core/math/traced.hpp>
#include <rhodes/core/vec.hpp>

#ifdef __CUDACC__
#include <rhodes/core/math/exponential.cuh>
#include <rhodes/core/math/sine.cuh>
#endif
#ifndef __CUDACC_RTC__
#include <cmath>
#endif

// glibc's libmvec holds vector forms of these functions, but <cmath> declares them only under
// -ffast-math. Declaring the same symbols under other names makes g++ use them.
#if !defined(__CUDA_ARCH__) && !defined(__clang__) && defined(__x86_64__) && defined(__GLIBC__) && \
    __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
#define RHODES_VECTOR_FORM(type, name, ...)                                                  \
  extern "C" __attribute__((const, nothrow, simd("notinbranch"))) type rhodes_vector_##name( \
      __VA_ARGS__) __asm__(#name);
#define RHODES_LIBM(name) ::rhodes_vector_##name
#else
#define RHODES_VECTOR_FORM(type, name, ...)
#define RHODES_LIBM(name) ::name
#endif

#define RHODES_UNARY_IN(space, name)          \
  RHODES_VECTOR_FORM(double, name, double)    \
  RHODES_VECTOR_FORM(float, name##f, float)   \
  namespace space {                           \
  template <real T>                           \
  RHODES_INLINE T name(T x) {                 \
    if constexpr (sizeof(T) == sizeof(float)) \
      return RHODES_LIBM(name##f)(x);         \
    else                                      \
      return RHODES_LIBM(name)(x);            \
  }                                           \
  }
#define RHODES_UNARY(name) RHODES_UNARY_IN(rhodes, name)

#define RHODES_BINARY(name)                                      \
  RHODES_VECTOR_FORM(double, name, double, double)               \
  RHODES_VECTOR_FORM(float, name##f, float, float)               \
  namespace rhodes {                                             \
  template <real T>                                              \
  RHODES_INLINE T name(T x, detail::stl::type_identity_t<T> y) { \
    if constexpr (sizeof(T) == sizeof(float))                    \
      return RHODES_LIBM(name##f)(x, y);                         \
    else                                                         \
      return RHODES_LIBM(name)(x, y);                            \
  }                                                              \
  }

#ifdef __CUDA_ARCH__
namespace rhodes {
template <real T>
RHODES_INLINE T sin(T x) {
  return detail::sine(x);
}
template <real T>
RHODES_INLINE T exp(T x) {
  return detail::exponential(x);
}
}  // namespace rhodes
#else
RHODES_UNARY(sin)
RHODES_UNARY(exp)
#endif
RHODES_UNARY(cos)
RHODES_UNARY(tan)
RHODES_UNARY(asin)
RHODES_UNARY(acos)
RHODES_UNARY(atan)
RHODES_UNARY(sinh)
RHODES_UNARY(cosh)
RHODES_UNARY(tanh)
RHODES_UNARY(asinh)
RHODES_UNARY(acosh)
RHODES_UNARY(atanh)
RHODES_UNARY(expm1)
RHODES_UNARY(log)
RHODES_UNARY(log1p)
RHODES_UNARY(erf)
RHODES_UNARY(erfc)
RHODES_UNARY(cbrt)
RHODES_UNARY_IN(rhodes::detail::inexact, log2)
RHODES_UNARY_IN(rhodes::detail::inexact, log10)
RHODES_BINARY(pow)
RHODES_BINARY(atan2)

#undef RHODES_UNARY
#undef RHODES_UNARY_IN
#undef RHODES_BINARY
#undef RHODES_LIBM
#undef RHODES_VECTOR_FORM

namespace rhodes {

/// {sin x, cos x}, for little more than the cost of one.
template <real T>
RHODES_INLINE vec<T, 2> sincos(T x) {
#ifdef __CUDA_ARCH__
  return detail::sine_and_cosine(x);
#else
  return {sin(x), cos(x)};
#endif
}

template <real T>
RHODES_INLINE T sqrt(T x) {
  if constexpr (sizeof(T) == sizeof(float))
    return ::sqrtf(x);
  else
    return ::sqrt(x);
}

template <real T>
RHODES_INLINE T floor(T x) {
  if constexpr (sizeof(T) == sizeof(float))
    return ::floorf(x);
  else
    return ::floor(x);
}

template <real T>
RHODES_INLINE T abs(T x) {
  if constexpr (sizeof(T) == sizeof(float))
    return ::fabsf(x);
  else
    return ::fabs(x);
}

namespace detail {
/// 1 / x to within rounding, where both are normal numbers. A GPU's division branches for the rest,
/// which keeps loads from overlapping.
template <real T>
RHODES_INLINE T reciprocal(T x) {
#ifdef __CUDA_ARCH__
  T first;
  if constexpr (sizeof(T) == sizeof(float))
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(first) : "f"(x));
  else
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(first) : "d"(x));
  const T error = ::fma(-x, first, T(1));
  return ::fma(::fma(error, error, error), first, first);
#else
  return 1 / x;
#endif
}

template <class T>
RHODES_INLINE bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}
}  // namespace detail

/// `a` if the condition holds, else `b`. Unlike `?:`, it can be traced.
template <class A, class B>
RHODES_INLINE auto where(bool condition, A a, B b) {
  return condition ? a : b;
}

/// The smaller value. A NaN in either gives NaN, so that a failure cannot hide.
template <class T>
  requires(!detail::traced_value<T>)
RHODES_INLINE T min(T a, detail::stl::type_identity_t<T> b) {
  return b < a || detail::is_nan(b) ? b : a;
}

/// The larger value. A NaN in either gives NaN.
template <class T>
  requires(!detail::traced_value<T>)
RHODES_INLINE T max(T a, detail::stl::type_identity_t<T> b) {
  return b > a || detail::is_nan(b) ? b : a;
}

}  // namespace rhodes
