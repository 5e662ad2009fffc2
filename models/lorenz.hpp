#pragma once

#include <rhodes/models/built_in_system.hpp>

namespace rhodes::models {

/// x' = sigma (y - x), y' = x (rho - z) - y, z' = x y - beta z
///
/// Lorenz (1963).
template <class Parameter>
struct basic_lorenz_equations {
  static constexpr const char* variables[] = {"x", "y", "z"};
  Parameter sigma = 10;
  Parameter rho = 28;
  Parameter beta = 8.0 / 3;

  void parameters(auto& visit) {
    visit("sigma", sigma);
    visit("rho", rho);
    visit("beta", beta);
  }

  template <class T>
  RHODES_FN vec<T, 3> derivative(vec<T, 3> state, auto /*site*/) const {
    const auto [x, y, z] = state.items;
    return {T(sigma) * (y - x), x * (T(rho) - z) - y, x * y - T(beta) * z};
  }
};

using lorenz_equations = basic_lorenz_equations<double>;

template <real T = double>
using lorenz = built_in_system<lorenz_equations, T>;

}  // namespace rhodes::models
