// A network's program, from a struct of equations.
#pragma once

#include <rhodes/rhs/network/kernel_list.hpp>
#include <rhodes/rhs/time_probe.hpp>

namespace rhodes::detail {
inline namespace RHODES_COMPILER {

template <class Coupling, class T>
void set_widths(coupling_kernels<T>& kernels) {
  static_assert(sizeof(term_of<Coupling>) == width<term_of<Coupling>> * sizeof(T),
                "`edge` and `send` must return T or rhodes::vec<T, N>");
  kernels.shown_width = width<typename Coupling::shown>;
  kernels.heard_width = width<typename Coupling::heard>;
  kernels.term_width = width<term_of<Coupling>>;
}

template <class Equations, class T>
bool network_mentions_time(const Equations& all) {
  using value = node_value<Equations, T>;
  using term = term_of<by_edge<Equations, T>>;
  const bool at_nodes = mentions_time<Equations, T, node_site<T>>([&](auto site) RHODES_RETURNS(
      all.node(value{}, term{}, site)));
  if constexpr (has_edge_state<Equations>) {
    using state = edge_value<Equations, T>;
    return at_nodes ||
           mentions_time<Equations, T, edge_site<T>>([&](auto site) RHODES_RETURNS(
               all.edge(value{}, value{}, state{}, site))) ||
           mentions_time<Equations, T, edge_site<T>>([&](auto site) RHODES_RETURNS(
               all.edge_derivative(value{}, value{}, state{}, site)));
  } else {
    return at_nodes || mentions_time<Equations, T, edge_site<T>>([&](auto site) RHODES_RETURNS(
                           all.edge(value{}, value{}, site)));
  }
}

/// A file that nvcc does not compile takes its GPU code from `gpu_code`, if there is one.
template <class Equations, real T>
network_program<T> compile_network(const Equations& equations, jit_module* gpu_code = nullptr) {
  network_program<T> program;
  program.variables = variables_of<Equations>();
  if constexpr (has_edge_state<Equations>) {
    static_assert(!separable<Equations, T>, "a coupling whose edges have state is not separable");
    program.edge_variables = names_in(Equations::edge_variables);
  }
  program.equations = image_of(equations);
  program.read_by_edges = read_by_edges<Equations>;
  program.noise = by_edge<Equations, T>::noise;
  program.time.use.is_unseen = network_mentions_time<Equations, T>(equations);
  set_widths<by_edge<Equations, T>>(program.by_edge);
  if constexpr (separable<Equations, T>) set_widths<separated<Equations, T>>(program.separated);
  constexpr edge_form form = has_edge_state<Equations> ? edge_form::with_state
                             : separable<Equations, T> ? edge_form::separable
                                                       : edge_form::plain;
  list_network_kernels<Equations, form>(program, struct_compiler(gpu_code));
  constexpr action_traits actions = network_actions_of<Equations, T>();
  program.actions = actions;
  program.walks_links = program.has_outgoing = actions.sends;
  program.noise = noise_with(program.noise, actions);
  list_network_actions<Equations, actions>(program, struct_compiler(gpu_code));
  if constexpr (count_reductions<Equations>() > 0) {
    program.reductions = {count_reductions<Equations>(), count_reduction_passes<Equations>(), true};
    list_reductions<Equations>(program.reductions, struct_compiler(gpu_code));
  }
  return program;
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
