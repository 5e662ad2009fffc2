#pragma once

#include <rhodes/models/built_in_stencil.hpp>

namespace rhodes::models {

/// u' = du lap u + a + u^2 v - (b + 1) u
/// v' = dv lap v + b u - u^2 v
///
/// The reaction of Prigogine and Lefever (1968). The defaults are those of Hairer and Wanner's
/// test.
template <class Parameter>
struct basic_brusselator_equations {
  static constexpr const char* fields[] = {"u", "v"};
  Parameter du = 0.02;
  Parameter dv = 0.02;
  Parameter a = 1;
  Parameter b = 3;

  void parameters(auto& visit) {
    visit("du", du);
    visit("dv", dv);
    visit("a", a);
    visit("b", b);
  }

  template <class T>
  RHODES_FN vec<T, 2> cell(auto u, auto v, auto /*site*/) const {
    const T conversion = u() * (u() * v() - T(b));
    return {T(du) * laplacian(u) + (T(a) - u() + conversion), T(dv) * laplacian(v) - conversion};
  }
};

using brusselator_equations = basic_brusselator_equations<double>;

template <real T = double>
using brusselator = built_in_stencil<brusselator_equations, T>;

}  // namespace rhodes::models
