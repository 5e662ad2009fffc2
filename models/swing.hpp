#pragma once

#include <rhodes/models/built_in_network.hpp>

namespace rhodes::models {

/// inertia_i angle_i'' = power_i - damping_i angle_i' + coupling sum_j A_ij sin(angle_j - angle_i)
///
/// The machines of a lossless power grid. Filatrella, Nielsen and Pedersen (2008).
template <class Parameter>
struct basic_swing_equations {
  static constexpr const char* variables[] = {"angle", "speed"};
  static constexpr const char* angles[] = {"angle"};
  Parameter coupling = 1;
  per_node power = 0;
  per_node damping = 0.1;
  per_node inertia = 1;

  void parameters(auto& visit) {
    visit("coupling", coupling);
    visit("power", power);
    visit("damping", damping);
    visit("inertia", inertia);
  }

  template <class T>
  RHODES_FN T edge(vec<T, 2> own, vec<T, 2> other, auto edge) const {
    return edge.weight() * rhodes::sin(other[0] - own[0]);
  }

  template <class T>
  RHODES_FN vec<T, 2> node(vec<T, 2> own, T input, auto node) const {
    return {own[1], (node[power] - node[damping] * own[1] + T(coupling) * input) / node[inertia]};
  }

  template <class T>
  RHODES_FN vec<T, 2> send(vec<T, 2> x, auto /*node*/) const {
    return rhodes::sincos(x[0]);
  }

  template <class T>
  RHODES_FN T receive(vec<T, 2> /*own*/, auto heard, auto /*node*/) const {
    return heard.sum[0] * heard.own[1] - heard.sum[1] * heard.own[0];
  }
};

using swing_equations = basic_swing_equations<double>;

template <real T = double>
using swing = built_in_network<swing_equations, T>;

}  // namespace rhodes::models

template <class Parameter>
inline constexpr rhodes::detail::stl::uint64_t
    rhodes::detail::read_by_edges<rhodes::models::basic_swing_equations<Parameter>> = 1;
