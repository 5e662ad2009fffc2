#pragma once

#include <rhodes/core/math.hpp>

namespace rhodes {

/// A value with its derivative in one direction, or with a `vec` of derivatives in N. Equations
/// that are generic in their scalar give exact derivatives when they are handed these. Comparisons
/// look at the value alone.
template <real T, int N = 1>
struct dual {
  using slopes = detail::stl::conditional_t<N == 1, T, vec<T, N>>;

  T value = 0;
  slopes derivative{};

  dual() = default;
  RHODES_FN dual(T constant) : value(constant) {}
  RHODES_FN dual(T at, slopes slope) : value(at), derivative(slope) {}

  friend RHODES_FN dual operator+(dual a) { return a; }
  friend RHODES_FN dual operator-(dual a) { return {-a.value, -a.derivative}; }
  friend RHODES_FN dual operator+(dual a, dual b) {
    return {a.value + b.value, a.derivative + b.derivative};
  }
  friend RHODES_FN dual operator-(dual a, dual b) { return a + -b; }
  friend RHODES_FN dual operator*(dual a, dual b) {
    return {a.value * b.value, a.derivative * b.value + a.value * b.derivative};
  }
  friend RHODES_FN dual operator/(dual a, dual b) {
    const T inverse = 1 / b.value;
    const T quotient = divide(a.value, b.value, inverse);
    return {quotient, (a.derivative - quotient * b.derivative) * inverse};
  }

  // With a plain number, these save the work on its zero derivatives.
  friend RHODES_FN dual operator+(dual a, T b) { return {a.value + b, a.derivative}; }
  friend RHODES_FN dual operator+(T a, dual b) { return b + a; }
  friend RHODES_FN dual operator-(dual a, T b) { return a + -b; }
  friend RHODES_FN dual operator-(T a, dual b) { return -b + a; }
  friend RHODES_FN dual operator*(dual a, T b) { return {a.value * b, a.derivative * b}; }
  friend RHODES_FN dual operator*(T a, dual b) { return b * a; }
  friend RHODES_FN dual operator/(dual a, T b) { return {a.value / b, a.derivative * (1 / b)}; }
  friend RHODES_FN dual operator/(T a, dual b) {
    const T inverse = 1 / b.value;
    const T quotient = divide(a, b.value, inverse);
    return {quotient, b.derivative * (-quotient * inverse)};
  }

  RHODES_FN dual& operator+=(dual b) { return *this = *this + b; }
  RHODES_FN dual& operator-=(dual b) { return *this = *this - b; }
  RHODES_FN dual& operator*=(dual b) { return *this = *this * b; }
  RHODES_FN dual& operator/=(dual b) { return *this = *this / b; }

  friend RHODES_FN bool operator==(dual a, dual b) { return a.value == b.value; }
  friend RHODES_FN bool operator<(dual a, dual b) { return a.value < b.value; }
  friend RHODES_FN bool operator>(dual a, dual b) { return a.value > b.value; }
  friend RHODES_FN bool operator<=(dual a, dual b) { return a.value <= b.value; }
  friend RHODES_FN bool operator>=(dual a, dual b) { return a.value >= b.value; }

 private:
  // A gradient's divisor is mostly the same throughout a loop, and so is inverted once.
  RHODES_FN static T divide(T a, T b, T inverse) { return N == 1 ? a / b : a * inverse; }
};

namespace detail {
/// The chain rule. A constant contributes nothing, even where the slope is infinite.
template <real T, int N>
RHODES_INLINE typename dual<T, N>::slopes chain(T slope, dual<T, N> inner) {
  const auto scaled = [slope](T derivative) { return derivative == 0 ? T(0) : slope * derivative; };
  if constexpr (N == 1) {
    return scaled(inner.derivative);
  } else {
    RHODES_UNROLL
    for (int i = 0; i < N; ++i) inner.derivative[i] = scaled(inner.derivative[i]);
    return inner.derivative;
  }
}
}  // namespace detail

// `slope` is written in terms of the argument x and the result y.
#define RHODES_DERIVATIVE(name, slope)              \
  template <real T, int N>                          \
  RHODES_INLINE dual<T, N> name(dual<T, N> inner) { \
    const T x = inner.value;                        \
    const T y = name(x);                            \
    return {y, detail::chain<T>(slope, inner)};     \
  }

RHODES_DERIVATIVE(sin, cos(x))
RHODES_DERIVATIVE(cos, -sin(x))
RHODES_DERIVATIVE(tan, 1 + y * y)
RHODES_DERIVATIVE(asin, 1 / sqrt(1 - x * x))
RHODES_DERIVATIVE(acos, -1 / sqrt(1 - x * x))
RHODES_DERIVATIVE(atan, 1 / (1 + x * x))
RHODES_DERIVATIVE(sinh, cosh(x))
RHODES_DERIVATIVE(cosh, sinh(x))
RHODES_DERIVATIVE(tanh, 1 - y * y)
RHODES_DERIVATIVE(asinh, 1 / sqrt(x * x + 1))
RHODES_DERIVATIVE(acosh, 1 / sqrt(x * x - 1))
RHODES_DERIVATIVE(atanh, 1 / (1 - x * x))
RHODES_DERIVATIVE(exp, y)
RHODES_DERIVATIVE(expm1, y + 1)
RHODES_DERIVATIVE(log, 1 / x)
RHODES_DERIVATIVE(log1p, 1 / (1 + x))
RHODES_DERIVATIVE(erf, T(1.1283791670955126) * exp(-x * x))
RHODES_DERIVATIVE(erfc, T(-1.1283791670955126) * exp(-x * x))
RHODES_DERIVATIVE(cbrt, 1 / (3 * y * y))
RHODES_DERIVATIVE(floor, 0)
RHODES_DERIVATIVE(sqrt, 1 / (2 * y))
RHODES_DERIVATIVE(abs, x < 0 ? -1 : 1)
#undef RHODES_DERIVATIVE

template <real T, int N>
RHODES_INLINE vec<dual<T, N>, 2> sincos(dual<T, N> x) {
  const vec<T, 2> y = sincos(x.value);
  return {dual<T, N>(y[0], detail::chain(y[1], x)), dual<T, N>(y[1], detail::chain(-y[0], x))};
}

template <real T, int N>
RHODES_INLINE dual<T, N> pow(dual<T, N> x, detail::stl::type_identity_t<dual<T, N>> p) {
  const T y = pow(x.value, p.value);
  const T by_base = p.value == 0 ? T(0) : p.value * pow(x.value, p.value - 1);
  const T by_power = y == 0 ? T(0) : y * log(x.value);
  return {y, detail::chain(by_base, x) + detail::chain(by_power, p)};
}

template <real T, int N>
RHODES_INLINE dual<T, N> atan2(dual<T, N> y, detail::stl::type_identity_t<dual<T, N>> x) {
  const T radius2 = x.value * x.value + y.value * y.value;
  return {atan2(y.value, x.value),
          detail::chain(x.value / radius2, y) - detail::chain(y.value / radius2, x)};
}

}  // namespace rhodes
