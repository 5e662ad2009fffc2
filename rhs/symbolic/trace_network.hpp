#pragma once

#include <rhodes/rhs/network/coupling.hpp>
#include <rhodes/rhs/network/formulation.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>
#include <rhodes/rhs/symbolic/tracer.hpp>

namespace rhodes::detail::symbolic {

struct traced_node_site : reducing_site {
  using reducing_site::reducing_site;

  [[nodiscard]] traced_integer id() const { return traced_integer(owner_->name({role::node})); }
  [[nodiscard]] traced_integer degree() const {
    return traced_integer(owner_->name({role::degree}));
  }
  traced operator[](const per_node& parameter) const { return owner_->parameter(parameter); }
};

struct traced_edge_site : traced_site {
  using traced_site::traced_site;

  [[nodiscard]] traced weight() const { return owner_->name({role::weight}); }
  [[nodiscard]] traced delay() const { return time() - owner_->name({role::time, 0, end::other}); }
  [[nodiscard]] traced_integer source() const {
    return traced_integer(owner_->name({role::node, 0, end::other}));
  }
  [[nodiscard]] traced_integer target() const {
    return traced_integer(owner_->name({role::node, 0, end::own}));
  }
  [[nodiscard]] traced_integer place() const { return traced_integer(owner_->name({role::link})); }
  traced operator[](const per_edge& parameter) const { return owner_->parameter(parameter); }
  [[nodiscard]] traced own(const per_node& parameter) const {
    return owner_->parameter(parameter, end::own);
  }
  [[nodiscard]] traced other(const per_node& parameter) const {
    return owner_->parameter(parameter, end::other);
  }
};

/// What an edge adds to the sums of its target.
template <template <class> class Equations>
auto trace_edges(tracing<Equations>& trace) {
  using type = Equations<traced>;
  const auto own = trace.template names<node_value<type, traced>>(role::variable, end::own);
  const auto other = trace.template names<node_value<type, traced>>(role::variable, end::other);
  const traced_edge_site site(trace);
  if constexpr (has_edge_state<type>) {
    const auto state = trace.template names<edge_value<type, traced>>(role::edge_variable);
    const edge_value<type, traced> derivatives =
        trace.equations.edge_derivative(own, other, state, site);
    trace.model().edge_variables =
        tracer::variables(detail::names_in(type::edge_variables), trace.terms_of(derivatives));
    return trace.equations.edge(own, other, state, site);
  } else {
    return trace.equations.edge(own, other, site);
  }
}

/// `send` and `receive` are not traced, since they are derived from `edge`.
template <template <class> class Equations, real T>
network_program<T> trace_network(const context& ctx, const graph& topology,
                                 const Equations<double>& given, const network_options& options) {
  using type = Equations<traced>;
  using value = node_value<type, traced>;
  tracing<Equations> trace(family::network, given);
  auto terms = trace_edges(trace);
  trace.model().edge_sums = trace.terms_of(terms);
  const auto state = trace.template names<value>(role::variable);
  const traced_node_site site(trace);
  const value derivatives =
      trace.equations.node(state, trace.template names<decltype(terms)>(role::edge_sum), site);
  trace.model().variables = tracer::variables(variables_of<type>(), trace.terms_of(derivatives));
  trace.trace_noise(state, site);
  trace.require_only_in_derivatives(roles(role::reduction), "a reduction");
  order_passes(trace.model());

  network_program<T> program = network_program_of<T>(trace.model(), jit_modules::lasting(), ctx,
                                                     topology, !options.delays.empty());
  trace.adopt(program.equations);
  program.quiet.clear();
  return program;
}

}  // namespace rhodes::detail::symbolic
