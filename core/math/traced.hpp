// The functions of core/math.hpp for the scalar of expressions/trace.hpp. They stand here because
// `rhodes::sin(x)` in a template sees only what was declared before it.
#pragma once

#include <rhodes/core/vec.hpp>

namespace rhodes {
namespace detail {
template <class X>
concept traced_value = requires { X::is_traced; };
}  // namespace detail

#define RHODES_TRACED(name)                        \
  template <detail::traced_value T, class... Rest> \
  T name(const T& x, const Rest&... rest) {        \
    return T::call(#name, {x, T(rest)...});        \
  }
RHODES_TRACED(sin)
RHODES_TRACED(cos)
RHODES_TRACED(tan)
RHODES_TRACED(asin)
RHODES_TRACED(acos)
RHODES_TRACED(atan)
RHODES_TRACED(sinh)
RHODES_TRACED(cosh)
RHODES_TRACED(tanh)
RHODES_TRACED(asinh)
RHODES_TRACED(acosh)
RHODES_TRACED(atanh)
RHODES_TRACED(exp)
RHODES_TRACED(expm1)
RHODES_TRACED(log)
RHODES_TRACED(log1p)
RHODES_TRACED(erf)
RHODES_TRACED(erfc)
RHODES_TRACED(cbrt)
RHODES_TRACED(sqrt)
RHODES_TRACED(floor)
RHODES_TRACED(abs)
RHODES_TRACED(pow)
RHODES_TRACED(atan2)
RHODES_TRACED(min)
RHODES_TRACED(max)
#undef RHODES_TRACED

template <detail::traced_value T>
vec<T, 2> sincos(const T& x) {
  return {sin(x), cos(x)};
}

template <detail::traced_value Condition, class A, class B>
auto where(const Condition& condition, const A& a, const B& b) {
  return condition.choose(a, b);
}

}  // namespace rhodes
