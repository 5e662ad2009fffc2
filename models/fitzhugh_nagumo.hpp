#pragma once

#include <rhodes/models/built_in_network.hpp>

namespace rhodes::models {

/// v_i' = v_i - v_i^3 / 3 - w_i + current_i + coupling sum_j A_ij (v_j - v_i)
/// w_i' = epsilon (v_i + a - b w_i)
///
/// Excitable cells. FitzHugh (1961); Nagumo, Arimoto and Yoshizawa (1962).
template <class Parameter>
struct basic_fitzhugh_nagumo_equations {
  static constexpr const char* variables[] = {"v", "w"};
  Parameter coupling = 1;
  per_node current = 0.5;
  Parameter epsilon = 0.08;
  Parameter a = 0.7;
  Parameter b = 0.8;

  void parameters(auto& visit) {
    visit("coupling", coupling);
    visit("current", current);
    visit("epsilon", epsilon);
    visit("a", a);
    visit("b", b);
  }

  template <class T>
  RHODES_FN T edge(vec<T, 2> own, vec<T, 2> other, auto edge) const {
    return edge.weight() * (other[0] - own[0]);
  }

  template <class T>
  RHODES_FN vec<T, 2> node(vec<T, 2> own, T input, auto node) const {
    const auto [v, w] = own.items;
    return {v - T(1.0 / 3) * v * v * v - w + node[current] + T(coupling) * input,
            T(epsilon) * (v + T(a) - T(b) * w)};
  }

  template <class T>
  RHODES_FN T send(vec<T, 2> x, auto /*node*/) const {
    return x[0];
  }

  template <class T>
  RHODES_FN T receive(vec<T, 2> /*own*/, auto heard, auto /*node*/) const {
    return heard.sum - heard.weight * heard.own;
  }
};

using fitzhugh_nagumo_equations = basic_fitzhugh_nagumo_equations<double>;

template <real T = double>
using fitzhugh_nagumo = built_in_network<fitzhugh_nagumo_equations, T>;

}  // namespace rhodes::models

template <class Parameter>
inline constexpr rhodes::detail::stl::uint64_t
    rhodes::detail::read_by_edges<rhodes::models::basic_fitzhugh_nagumo_equations<Parameter>> = 1;
