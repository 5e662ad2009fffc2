#pragma once

#include <rhodes/models/built_in_network.hpp>

namespace rhodes::models {

/// x_i'  = omega_i + coupling sum_j A_ij k_ij sin(x_j - x_i - lag)
/// k_ij' = rate (cos(x_j - x_i - shift) - k_ij)
///
/// Each edge learns the agreement of its ends. After Seliger, Young and Tsimring (2002).
template <class Parameter>
struct basic_adaptive_kuramoto_equations {
  static constexpr const char* edge_variables[] = {"k"};
  static constexpr const char* angles[] = {"x"};
  Parameter coupling = 1;
  per_node omega = 0;
  Parameter lag = 0;
  Parameter rate = 0.1;
  Parameter shift = 0;

  void parameters(auto& visit) {
    visit("coupling", coupling);
    visit("omega", omega);
    visit("lag", lag);
    visit("rate", rate);
    visit("shift", shift);
  }

  template <class T>
  RHODES_FN T edge(T own, T other, T k, auto edge) const {
    return edge.weight() * k * rhodes::sin(other - own - T(lag));
  }

  template <class T>
  RHODES_FN T edge_derivative(T own, T other, T k, auto /*edge*/) const {
    return T(rate) * (rhodes::cos(other - own - T(shift)) - k);
  }

  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto node) const {
    return node[omega] + T(coupling) * input;
  }
};

using adaptive_kuramoto_equations = basic_adaptive_kuramoto_equations<double>;

template <real T = double>
using adaptive_kuramoto = built_in_network<adaptive_kuramoto_equations, T>;

}  // namespace rhodes::models
