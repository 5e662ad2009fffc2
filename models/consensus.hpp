#pragma once

#include <rhodes/models/built_in_network.hpp>

namespace rhodes::models {

/// x_i' = drift_i + coupling sum_j A_ij tanh(x_j - x_i)
///
/// The nonlinear protocol of Olfati-Saber and Murray (2003), with tanh as its action, so that no
/// neighbour pulls harder than its weight. It is not separable.
template <class Parameter>
struct basic_consensus_equations {
  Parameter coupling = 1;
  per_node drift = 0;

  void parameters(auto& visit) {
    visit("coupling", coupling);
    visit("drift", drift);
  }

  template <class T>
  RHODES_FN T edge(T own, T other, auto edge) const {
    return edge.weight() * rhodes::tanh(other - own);
  }

  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto node) const {
    return node[drift] + T(coupling) * input;
  }
};

using consensus_equations = basic_consensus_equations<double>;

template <real T = double>
using consensus = built_in_network<consensus_equations, T>;

}  // namespace rhodes::models
