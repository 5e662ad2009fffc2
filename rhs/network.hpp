// The network family: x_i' = node(x_i, sum over the edges j -> i of edge(x_i, x_j)).
#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/rhs/network/compile.hpp>
#include <rhodes/rhs/network/generators.hpp>
#include <rhodes/rhs/network/layers.hpp>
#include <rhodes/rhs/network/network.hpp>

namespace rhodes {
inline namespace RHODES_COMPILER {

/// A network with your own equations, which docs/networks.md describes. It runs on the GPU if its
/// file is compiled by nvcc.
template <class Equations, real T = double>
class network_rhs : public network<T> {
 public:
  using equations_type = Equations;

  /// Throws `input_error` for a parameter of the wrong size or one that is not finite, for `send`
  /// and `receive` that disagree with `edge`, for a forced formulation that cannot apply, and for
  /// delays that are negative or of the wrong number. Throws `memory_error` if the graph does not
  /// fit.
  network_rhs(const context& ctx, const graph& topology, const Equations& equations = {},
              const network_options& options = {})
      : network<T>(ctx, topology, detail::compile_network<Equations, T>(equations), options) {}
};

}  // namespace RHODES_COMPILER
}  // namespace rhodes
