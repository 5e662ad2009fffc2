#pragma once

#include <rhodes/models/built_in_network.hpp>

namespace rhodes::models {

/// x_i' = infection (1 - x_i) sum_j A_ij x_j - recovery_i x_i
///
/// The chance of being infected, in an epidemic that leaves no immunity. Lajmanovich and Yorke
/// (1976).
template <class Parameter>
struct basic_sis_equations {
  Parameter infection = 1;
  per_node recovery = 1;

  void parameters(auto& visit) {
    visit("infection", infection);
    visit("recovery", recovery);
  }

  template <class T>
  RHODES_FN T edge(T /*own*/, T other, auto edge) const {
    return edge.weight() * other;
  }

  template <class T>
  RHODES_FN T node(T own, T input, auto node) const {
    return T(infection) * (1 - own) * input - node[recovery] * own;
  }

  template <class T>
  RHODES_FN T send(T x, auto /*node*/) const {
    return x;
  }

  template <class T>
  RHODES_FN T receive(T /*own*/, auto heard, auto /*node*/) const {
    return heard.sum;
  }
};

using sis_equations = basic_sis_equations<double>;

template <real T = double>
using sis = built_in_network<sis_equations, T>;

}  // namespace rhodes::models
