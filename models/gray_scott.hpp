#pragma once

#include <rhodes/models/built_in_stencil.hpp>

namespace rhodes::models {

/// u' = du lap u - u v^2 + feed (1 - u)
/// v' = dv lap v + u v^2 - (feed + kill) v
///
/// The autocatalytic reaction of Gray and Scott, whose patterns Pearson (1993) mapped.
template <class Parameter>
struct basic_gray_scott_equations {
  static constexpr const char* fields[] = {"u", "v"};
  Parameter du = 0.16;
  Parameter dv = 0.08;
  per_cell feed = 0.04;
  per_cell kill = 0.06;

  void parameters(auto& visit) {
    visit("du", du);
    visit("dv", dv);
    visit("feed", feed);
    visit("kill", kill);
  }

  template <class T>
  RHODES_FN vec<T, 2> cell(auto u, auto v, auto site) const {
    const T reaction = u() * v() * v();
    return {T(du) * laplacian(u) + (site[feed] * (1 - u()) - reaction),
            T(dv) * laplacian(v) + (reaction - (site[feed] + site[kill]) * v())};
  }
};

using gray_scott_equations = basic_gray_scott_equations<double>;

template <real T = double>
using gray_scott = built_in_stencil<gray_scott_equations, T>;

}  // namespace rhodes::models
