#pragma once

#include <rhodes/models/built_in_stencil.hpp>

namespace rhodes::models {

/// u' = v
/// v' = speed^2 lap u - damping v
template <class Parameter>
struct basic_wave_equations {
  static constexpr const char* fields[] = {"u", "v"};
  per_cell speed = 1;
  per_cell damping = 0;

  void parameters(auto& visit) {
    visit("speed", speed);
    visit("damping", damping);
  }

  template <class T>
  RHODES_FN vec<T, 2> cell(auto u, auto v, auto site) const {
    return {v(), site[speed] * site[speed] * laplacian(u) - site[damping] * v()};
  }
};

using wave_equations = basic_wave_equations<double>;

template <real T = double>
using wave = built_in_stencil<wave_equations, T>;

}  // namespace rhodes::models
