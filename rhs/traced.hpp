// Models whose equations in C++ are traced into the expression graph, and then compiled as a text
// is. They run on the GPU from a file that g++ compiles. docs/tracing.md describes them.
//
// `Equations` is a template of the type of its plain parameters. Beside what the untraced classes
// throw, each constructor throws `input_error` for equations that cannot be traced.
#pragma once

#include <rhodes/rhs/network/generators.hpp>
#include <rhodes/rhs/network/network.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>
#include <rhodes/rhs/symbolic/calculus/traced_calculus.hpp>
#include <rhodes/rhs/symbolic/trace_network.hpp>
#include <rhodes/rhs/symbolic/trace_stencil.hpp>
#include <rhodes/rhs/symbolic/trace_system.hpp>
#include <rhodes/rhs/system/system.hpp>

namespace rhodes {

/// The traced form of `system_rhs<Equations<double>, T>`.
template <template <class> class Equations, real T = double>
class traced_system : public ode_system<T> {
 public:
  using equations_type = Equations<double>;

  explicit traced_system(const context& ctx, const equations_type& equations = {})
      : ode_system<T>(ctx, detail::symbolic::trace_system<Equations, T>(ctx, equations)) {}
};

/// The traced form of `network_rhs<Equations<double>, T>`.
template <template <class> class Equations, real T = double>
class traced_network : public network<T> {
 public:
  using equations_type = Equations<double>;

  traced_network(const context& ctx, const graph& topology, const equations_type& equations = {},
                 const network_options& options = {})
      : network<T>(ctx, topology,
                   detail::symbolic::trace_network<Equations, T>(ctx, topology, equations, options),
                   options) {}
};

/// The traced form of `stencil_rhs<Equations<double>, Dimensions, T>`.
template <template <class> class Equations, int Dimensions, real T = double>
class traced_stencil : public stencil<T> {
 public:
  using equations_type = Equations<double>;

  traced_stencil(const context& ctx, const rhodes::grid& cells,
                 const equations_type& equations = {}, const stencil_options& options = {})
      : traced_stencil(ctx, cells,
                       detail::symbolic::trace_stencil<Equations, Dimensions, T>(
                           ctx, cells, equations, options)) {}

 private:
  traced_stencil(const context& ctx, const rhodes::grid& cells,
                 detail::symbolic::stencil_trace<T>&& made)
      : stencil<T>(ctx, cells, std::move(made.program), made.placed.options) {
    for (const auto& [name, values] : made.placed.arrays) this->set(name, values);
  }
};

}  // namespace rhodes
