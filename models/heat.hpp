#pragma once

#include <rhodes/models/built_in_stencil.hpp>

namespace rhodes::models {

/// u' = diffusivity lap u + source
struct heat_equations {
  static constexpr const char* fields[] = {"u"};
  double diffusivity = 1;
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

template <real T = double>
using heat = built_in_stencil<heat_equations, T>;

}  // namespace rhodes::models
