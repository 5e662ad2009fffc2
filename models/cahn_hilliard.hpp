#pragma once

#include <rhodes/models/built_in_stencil.hpp>

namespace rhodes::models {

/// c' = mobility lap mu, with mu = c^3 - c - gamma lap c
///
/// The phase separation of Cahn and Hilliard (1958). With `neumann(0)` for both c and mu, nothing
/// crosses a wall.
template <class Parameter>
struct basic_cahn_hilliard_equations {
  static constexpr const char* fields[] = {"c"};
  struct potential : pass<> {
    static constexpr const char* fields[] = {"mu"};
  };
  using passes = rhodes::passes<potential>;

  Parameter mobility = 1;
  Parameter gamma = 1;

  void parameters(auto& visit) {
    visit("mobility", mobility);
    visit("gamma", gamma);
  }

  template <class T>
  RHODES_FN T fill(potential /*pass*/, auto c, auto /*site*/) const {
    return c() * (c() * c() - 1) - T(gamma) * laplacian(c);
  }

  template <class T>
  RHODES_FN T cell(auto /*c*/, auto mu, auto /*site*/) const {
    return T(mobility) * laplacian(mu);
  }
};

using cahn_hilliard_equations = basic_cahn_hilliard_equations<double>;

template <real T = double>
using cahn_hilliard = built_in_stencil<cahn_hilliard_equations, T>;

}  // namespace rhodes::models
