#pragma once

#include <rhodes/models/built_in_network.hpp>

namespace rhodes::models {

/// z_i' = (growth_i + i omega_i - |z_i|^2) z_i + coupling sum_j A_ij (z_j - z_i),  z = x + i y
///
/// The normal form of a Hopf bifurcation. Matthews and Strogatz (1990).
template <class Parameter>
struct basic_stuart_landau_equations {
  static constexpr const char* variables[] = {"x", "y"};
  Parameter coupling = 1;
  per_node growth = 1;
  per_node omega = 1;

  void parameters(auto& visit) {
    visit("coupling", coupling);
    visit("growth", growth);
    visit("omega", omega);
  }

  template <class T>
  RHODES_FN vec<T, 2> edge(vec<T, 2> own, vec<T, 2> other, auto edge) const {
    return edge.weight() * (other - own);
  }

  template <class T>
  RHODES_FN vec<T, 2> node(vec<T, 2> own, vec<T, 2> input, auto node) const {
    const auto [x, y] = own.items;
    const T gain = node[growth] - x * x - y * y;
    return vec<T, 2>{gain * x - node[omega] * y, gain * y + node[omega] * x} + T(coupling) * input;
  }

  template <class T>
  RHODES_FN vec<T, 2> send(vec<T, 2> z, auto /*node*/) const {
    return z;
  }

  template <class T>
  RHODES_FN vec<T, 2> receive(vec<T, 2> /*own*/, auto heard, auto /*node*/) const {
    return heard.sum - heard.weight * heard.own;
  }
};

using stuart_landau_equations = basic_stuart_landau_equations<double>;

template <real T = double>
using stuart_landau = built_in_network<stuart_landau_equations, T>;

}  // namespace rhodes::models
