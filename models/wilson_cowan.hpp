#pragma once

#include <rhodes/models/built_in_network.hpp>

namespace rhodes::models {

/// tau_e e_i' = -e_i + (1 - e_i) S_e(c_ee e_i - c_ei i_i + p_i + coupling sum_j A_ij e_j)
/// tau_i i_i' = -i_i + (1 - i_i) S_i(c_ie e_i - c_ii i_i + q_i)
///
/// Excitatory and inhibitory populations, where S(u) is the logistic function of gain (u - theta),
/// lowered so that S(0) = 0. After Wilson and Cowan (1972), with their k = r = 1. With the
/// defaults, a node oscillates.
template <class Parameter>
struct basic_wilson_cowan_equations {
  static constexpr const char* variables[] = {"e", "i"};
  Parameter coupling = 1;
  per_node p = 1.25;
  per_node q = 0;
  Parameter c_ee = 16;
  Parameter c_ei = 12;
  Parameter c_ie = 15;
  Parameter c_ii = 3;
  Parameter gain_e = 1.3;
  Parameter gain_i = 2;
  Parameter theta_e = 4;
  Parameter theta_i = 3.7;
  Parameter tau_e = 1;
  Parameter tau_i = 1;

  void parameters(auto& visit) {
    visit("coupling", coupling);
    visit("p", p);
    visit("q", q);
    visit("c_ee", c_ee);
    visit("c_ei", c_ei);
    visit("c_ie", c_ie);
    visit("c_ii", c_ii);
    visit("gain_e", gain_e);
    visit("gain_i", gain_i);
    visit("theta_e", theta_e);
    visit("theta_i", theta_i);
    visit("tau_e", tau_e);
    visit("tau_i", tau_i);
  }

  template <class T>
  RHODES_FN static T response(T u, T gain, T theta) {
    return 1 / (1 + rhodes::exp(gain * (theta - u))) - 1 / (1 + rhodes::exp(gain * theta));
  }

  template <class T>
  RHODES_FN T edge(vec<T, 2> /*own*/, vec<T, 2> other, auto edge) const {
    return edge.weight() * other[0];
  }

  template <class T>
  RHODES_FN vec<T, 2> node(vec<T, 2> own, T input, auto node) const {
    const auto [e, i] = own.items;
    const T to_e = T(c_ee) * e - T(c_ei) * i + node[p] + T(coupling) * input;
    const T to_i = T(c_ie) * e - T(c_ii) * i + node[q];
    return {((1 - e) * response(to_e, T(gain_e), T(theta_e)) - e) / T(tau_e),
            ((1 - i) * response(to_i, T(gain_i), T(theta_i)) - i) / T(tau_i)};
  }

  template <class T>
  RHODES_FN T send(vec<T, 2> x, auto /*node*/) const {
    return x[0];
  }

  template <class T>
  RHODES_FN T receive(vec<T, 2> /*own*/, auto heard, auto /*node*/) const {
    return heard.sum;
  }
};

using wilson_cowan_equations = basic_wilson_cowan_equations<double>;

template <real T = double>
using wilson_cowan = built_in_network<wilson_cowan_equations, T>;

}  // namespace rhodes::models

template <class Parameter>
inline constexpr rhodes::detail::stl::uint64_t
    rhodes::detail::read_by_edges<rhodes::models::basic_wilson_cowan_equations<Parameter>> = 1;
