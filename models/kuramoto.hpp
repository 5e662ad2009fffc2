#pragma once

#include <rhodes/models/built_in_network.hpp>

namespace rhodes::models {

/// x_i' = omega_i + coupling sum_j A_ij sin(x_j - x_i - lag)
///
/// Kuramoto (1975), with the phase lag of Sakaguchi and Kuramoto (1986).
template <class Parameter>
struct basic_kuramoto_equations {
  static constexpr const char* angles[] = {"x"};
  Parameter coupling = 1;
  per_node omega = 0;
  Parameter lag = 0;

  void parameters(auto& visit) {
    visit("coupling", coupling);
    visit("omega", omega);
    visit("lag", lag);
  }

  template <class T>
  RHODES_FN T edge(T own, T other, auto edge) const {
    return edge.weight() * rhodes::sin(other - own - T(lag));
  }

  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto node) const {
    return node[omega] + T(coupling) * input;
  }

  template <class T>
  RHODES_FN vec<T, 2> send(T x, auto /*node*/) const {
    return rhodes::sincos(x);
  }

  template <class T>
  RHODES_FN T receive(T /*own*/, auto heard, auto /*node*/) const {
    const T sines = heard.sum[0] * heard.own[1] - heard.sum[1] * heard.own[0];
    if (lag == 0) return sines;
    const T cosines = heard.sum[1] * heard.own[1] + heard.sum[0] * heard.own[0];
    const vec<T, 2> turn = rhodes::sincos(T(lag));
    return sines * turn[1] - cosines * turn[0];
  }
};

using kuramoto_equations = basic_kuramoto_equations<double>;

template <real T = double>
using kuramoto = built_in_network<kuramoto_equations, T>;

}  // namespace rhodes::models
