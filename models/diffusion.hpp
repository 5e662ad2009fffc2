#pragma once

#include <rhodes/models/built_in_network.hpp>

namespace rhodes::models {

/// x_i' = source_i + diffusivity sum_j A_ij (x_j - x_i)
///
/// The heat equation with a graph's Laplacian: the linear consensus of Olfati-Saber and Murray
/// (2004).
template <class Parameter>
struct basic_diffusion_equations {
  Parameter diffusivity = 1;
  per_node source = 0;

  void parameters(auto& visit) {
    visit("diffusivity", diffusivity);
    visit("source", source);
  }

  template <class T>
  RHODES_FN T edge(T own, T other, auto edge) const {
    return edge.weight() * (other - own);
  }

  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto node) const {
    return node[source] + T(diffusivity) * input;
  }

  template <class T>
  RHODES_FN T send(T x, auto /*node*/) const {
    return x;
  }

  template <class T>
  RHODES_FN T receive(T /*own*/, auto heard, auto /*node*/) const {
    return heard.sum - heard.weight * heard.own;
  }
};

using diffusion_equations = basic_diffusion_equations<double>;

template <real T = double>
using diffusion = built_in_network<diffusion_equations, T>;

}  // namespace rhodes::models
