#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/rhs/network/generators.hpp>
#include <rhodes/rhs/network/network.hpp>

namespace rhodes::models {

/// A `network_rhs` whose kernels are in the library, so it runs on the GPU from any compiler.
template <class Equations, real T>
class built_in_network : public network<T> {
 public:
  using equations_type = Equations;

  built_in_network(const context& ctx, const graph& topology, const Equations& equations = {},
                   const network_options& options = {});
};

}  // namespace rhodes::models
