#pragma once

#include <rhodes/models/built_in_stencil.hpp>

namespace rhodes::models {

/// A' = A + (1 + i b) lap A - (1 + i c) |A|^2 A, with A = re + i im
///
/// The complex Ginzburg-Landau equation, in the form of Aranson and Kramer (2002).
template <class Parameter>
struct basic_ginzburg_landau_equations {
  static constexpr const char* fields[] = {"re", "im"};
  Parameter b = 0;
  Parameter c = 1;

  void parameters(auto& visit) {
    visit("b", b);
    visit("c", c);
  }

  template <class T>
  RHODES_FN vec<T, 2> cell(auto re, auto im, auto /*site*/) const {
    const auto one_plus_i_times = [](T factor, vec<T, 2> z) {
      return vec<T, 2>{z[0] - factor * z[1], z[1] + factor * z[0]};
    };
    const vec<T, 2> own{re(), im()};
    return own + one_plus_i_times(T(b), {laplacian(re), laplacian(im)}) -
           (re() * re() + im() * im()) * one_plus_i_times(T(c), own);
  }
};

using ginzburg_landau_equations = basic_ginzburg_landau_equations<double>;

template <real T = double>
using ginzburg_landau = built_in_stencil<ginzburg_landau_equations, T>;

}  // namespace rhodes::models
