#pragma once

#include <rhodes/models/built_in_system.hpp>

namespace rhodes::models {

/// epsilon x'' = mu (1 - x^2) x' - x
///
/// Van der Pol (1926). It is stiff for a large mu or a small epsilon.
template <class Parameter>
struct basic_van_der_pol_equations {
  static constexpr const char* variables[] = {"x", "v"};
  Parameter mu = 1;
  Parameter epsilon = 1;

  void parameters(auto& visit) {
    visit("mu", mu);
    visit("epsilon", epsilon);
  }

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> state, auto /*site*/) const {
    const auto [x, v] = state.items;
    return {v, (T(mu) * (1 - x * x) * v - x) * T(1 / epsilon)};
  }
};

using van_der_pol_equations = basic_van_der_pol_equations<double>;

template <real T = double>
using van_der_pol = built_in_system<van_der_pol_equations, T>;

}  // namespace rhodes::models
