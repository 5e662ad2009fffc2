#pragma once

#include <rhodes/models/built_in_stencil.hpp>

namespace rhodes::models {

/// u' = -sum over the axes of d(u^2 / 2)/dx + viscosity lap u
///
/// The flux conserves u, and without viscosity u^2 too. A front is smooth only while |u| times the
/// spacing is below twice the viscosity.
template <class Parameter>
struct basic_burgers_equations {
  static constexpr const char* fields[] = {"u"};
  Parameter viscosity = 1;

  void parameters(auto& visit) { visit("viscosity", viscosity); }

  template <class T>
  RHODES_FN T cell(auto u, auto site) const {
    return flux_divergence(site, [&](face across) {
      const T a = across.before(u);
      const T b = across.after(u);
      return T(viscosity) * across.slope(u) - T(1.0 / 6) * (a * a + a * b + b * b);
    });
  }
};

using burgers_equations = basic_burgers_equations<double>;

template <real T = double>
using burgers = built_in_stencil<burgers_equations, T>;

}  // namespace rhodes::models
