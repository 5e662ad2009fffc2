#pragma once

#include <rhodes/rhs/network/choice.hpp>
#include <rhodes/rhs/network/resident/residence.hpp>
#include <rhodes/rhs/network/split.hpp>
#include <rhodes/rhs/network/stored_delays.hpp>

#include <algorithm>

namespace rhodes::detail {

template <real T>
model_statistics describe(const network_program<T>& program, const network_options& options) {
  const auto& members = program.equations.members;
  const auto by_edge = [](const named_member& m) {
    return m.type == member_type::per_edge || (m.type == member_type::series && m.use.is_by_edge);
  };
  return {.scalar_bytes = sizeof(T),
          .variables = static_cast<int>(program.variables.size()),
          .edge_variables = static_cast<int>(program.edge_variables.size()),
          .heard_width = program.by_edge.heard_width,
          .term_width = program.by_edge.term_width,
          .message_width = program.separated.shown_width,
          .node_arrays = count_arrays(program.equations, member_type::per_node),
          .edge_parameters = static_cast<int>(std::ranges::count_if(members, by_edge)),
          .edge_operations = program.edge_operations,
          .node_operations = program.node_operations,
          .is_delayed = !options.delays.empty()};
}

inline network_options without_delays(const network_options& options) {
  return {options.formulation, options.separate, options.renumber};
}

/// All that is known of a network before any of its context's memory is taken.
template <real T>
struct analysis {
  analysis(const context& ctx, const graph& topology, const network_program<T>& program,
           const network_options& options)
      : equations(with_signal_speed(program.equations, topology, options)),
        listed(!topology.is_implicit() || program.walks_links),
        links(listed ? list(ctx, topology, describe(program, options)) : incoming_links()),
        problem{ctx,
                listed ? graph_statistics(links, nodes_in_cache(ctx, sizeof(T)), ctx.threads())
                       : graph_statistics(topology),
                describe(program, options), without_delays(options)} {
    if (!problem.model.is_delayed)
      problem.model.resident = residence<T>(problem, program.by_edge).scope();
    chosen = choose_formulation(problem);
    if (!listed && chosen.formulation != formulation::all_to_all) {
      links = list(ctx, topology, problem.model);
      listed = true;
    }
    if (problem.model.is_delayed) lengths = lengths_at_slots(links, options.delays);
  }

  analysis(const context& ctx, const graph_part& own, const network_program<T>& program,
           const network_options& options)
      : equations(program.equations),
        listed(true),
        links(own.links),
        problem{ctx,
                statistics_of(own),
                describe(program, options),
                {options.formulation, false, false}},
        chosen(choose_for_part(problem, own)),
        part(&own) {}

  static incoming_links list(const context& ctx, const graph& topology,
                             const model_statistics& model) {
    return {topology, model.has_edge_data(), ctx.threads()};
  }

  equations_image equations;
  bool listed;
  incoming_links links;
  network_problem problem;
  formulation_report chosen;
  std::vector<double> lengths;  ///< Of each slot, if there are delays.
  const graph_part* part = nullptr;
};

}  // namespace rhodes::detail
