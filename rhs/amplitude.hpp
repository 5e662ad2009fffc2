// The one place where the `noise` of a struct of equations is found and called, for every family.
#pragma once

#include <rhodes/core/fields.hpp>

namespace rhodes {

/// Additive noise does not depend on the state.
enum class noise_kind { none, additive, multiplicative };

namespace detail {

struct has_a_noise {
  int noise;
};
template <class Equations>
struct beside_a_noise : Equations, has_a_noise {};

/// A function of that name, whatever it takes. It makes the name ambiguous in a subclass.
template <class Equations>
RHODES_FN constexpr bool has_noise_function() {
  if constexpr (stl::is_final_v<Equations>)
    return false;
  else if constexpr (requires { &Equations::noise; })
    return stl::is_member_function_pointer_v<decltype(&Equations::noise)>;
  else
    return !requires { &beside_a_noise<Equations>::noise; };
}

template <class Equations, class T, class Value, class Site>
RHODES_FN constexpr noise_kind noise_kind_of() {
  if constexpr (requires(const Equations& all, Value x, Site site) { all.noise(x, site); }) {
    return noise_kind::multiplicative;
  } else if constexpr (requires(const Equations& all, Site site) { all.template noise<T>(site); }) {
    return noise_kind::additive;
  } else {
    static_assert(!has_noise_function<Equations>(),
                  "`noise` is a const template of T, and takes (state, site), or (site) alone");
    return noise_kind::none;
  }
}

template <class Value>
RHODES_INLINE Value ones_like(Value ones) {
  RHODES_UNROLL
  for (int k = 0; k < width<Value>; ++k) part(ones, k) = 1;
  return ones;
}

/// g in dx = f dt + g dW, at a site whose values are `x`. It is 1 for equations without `noise`.
template <class T, class Equations, class Value, class Site>
RHODES_INLINE Value amplitude_at(const Equations& equations, const Value& x, const Site& site) {
  constexpr noise_kind kind = noise_kind_of<Equations, T, Value, Site>();
  if constexpr (kind == noise_kind::multiplicative) {
    static_assert(stl::is_same_v<decltype(equations.noise(x, site)), Value>,
                  "`noise` must return T for one variable, or rhodes::vec<T, N> for N");
    return equations.noise(x, site);
  } else if constexpr (kind == noise_kind::additive) {
    static_assert(stl::is_same_v<decltype(equations.template noise<T>(site)), Value>,
                  "`noise` must return T for one variable, or rhodes::vec<T, N> for N");
    return equations.template noise<T>(site);
  } else {
    return ones_like(x);
  }
}

}  // namespace detail
}  // namespace rhodes
