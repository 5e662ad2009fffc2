#pragma once

#include <rhodes/models/built_in_system.hpp>

namespace rhodes::models {

/// a' = -k1 a + k3 b c, b' = k1 a - k3 b c - k2 b^2, c' = k2 b^2
///
/// Robertson's stiff reactions (1966).
template <class Parameter>
struct basic_robertson_equations {
  static constexpr const char* variables[] = {"a", "b", "c"};
  Parameter k1 = 0.04;
  Parameter k2 = 3e7;
  Parameter k3 = 1e4;

  void parameters(auto& visit) {
    visit("k1", k1);
    visit("k2", k2);
    visit("k3", k3);
  }

  template <class T>
  RHODES_FN vec<T, 3> derivative(vec<T, 3> state, auto /*site*/) const {
    const auto [a, b, c] = state.items;
    const T slow = T(k1) * a - T(k3) * b * c;
    const T fast = T(k2) * b * b;
    return {-slow, slow - fast, fast};
  }
};

using robertson_equations = basic_robertson_equations<double>;

template <real T = double>
using robertson = built_in_system<robertson_equations, T>;

}  // namespace rhodes::models
