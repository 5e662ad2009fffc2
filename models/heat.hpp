#pragma once

#include <rhodes/models/built_in_stencil.hpp>

namespace rhodes::models {

/// u' = diffusivity lap u + source
template <class Parameter>
struct basic_heat_equations {
  static constexpr const char* fields[] = {"u"};
  Parameter diffusivity = 1;
  per_cell source = 0;

  void parameters(auto& visit) {
    visit("diffusivity", diffusivity);
    visit("source", source);
  }

  template <class T>
  RHODES_FN T cell(auto u, auto site) const {
    return T(diffusivity) * laplacian(u) + site[source];
  }
};

using heat_equations = basic_heat_equations<double>;

template <real T = double>
using heat = built_in_stencil<heat_equations, T>;

}  // namespace rhodes::models
