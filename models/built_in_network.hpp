#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/rhs/network/sites.hpp>

#ifndef __CUDACC_RTC__
#include <rhodes/rhs/network/generators.hpp>
#include <rhodes/rhs/network/network.hpp>
#endif

namespace rhodes::models {

#ifdef __CUDACC_RTC__
template <class Equations, real T>
class built_in_network;
#else
/// A `network_rhs` whose GPU code is compiled at first use, so it runs there from any compiler.
template <class Equations, real T>
class built_in_network : public network<T> {
 public:
  using equations_type = Equations;

  built_in_network(const context& ctx, const graph& topology, const Equations& equations = {},
                   const network_options& options = {});
};
#endif

}  // namespace rhodes::models
