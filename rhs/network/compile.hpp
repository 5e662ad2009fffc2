// Instantiates a network's kernels for one struct of equations.
#pragma once

#include <rhodes/rhs/network/cpu_stage.hpp>
#include <rhodes/rhs/network/program.hpp>
#include <rhodes/rhs/time_probe.hpp>

#ifdef __CUDACC__
#include <rhodes/rhs/network/kernels/all_to_all.cuh>
#include <rhodes/rhs/network/kernels/balanced.cuh>
#include <rhodes/rhs/network/kernels/delayed.cuh>
#include <rhodes/rhs/network/kernels/pairwise.cuh>
#include <rhodes/rhs/network/kernels/resident.cuh>
#endif

namespace rhodes::detail {
inline namespace RHODES_COMPILER {

template <class Job, class Arguments>
compiled_job<Arguments> compile_job(void (*cpu)(const Arguments&, int, int)) {
  return {cpu, RHODES_KERNEL(job_kernel<Job, Arguments>)};
}

template <class Coupling, class T>
coupling_kernels<T> compile_coupling(void (*cpu)(const stage_arguments<T>&, int, int)) {
  static_assert(sizeof(term_of<Coupling>) == width<term_of<Coupling>> * sizeof(T),
                "`edge` and `send` must return T or rhodes::vec<T, N>");
  return {.shown_width = width<typename Coupling::shown>,
          .term_width = width<term_of<Coupling>>,
          .gather = compile_job<gather_job<Coupling>>(cpu),
          .balanced = RHODES_KERNEL(balanced_kernel<Coupling, T>),
          .pairwise = RHODES_KERNEL(pairwise_kernel<Coupling, T>)};
}

template <class Coupling, class T>
void compile_resident(coupling_kernels<T>& kernels) {
  kernels.block_resident =
      RHODES_KERNEL(resident_kernel<Coupling, within_block, resident_arguments<T>>);
  kernels.grid_resident =
      RHODES_KERNEL(resident_kernel<Coupling, across_grid, resident_arguments<T>>);
  kernels.block_members =
      RHODES_KERNEL(resident_kernel<Coupling, within_block, resident_member_arguments<T>>);
  kernels.grid_members =
      RHODES_KERNEL(resident_kernel<Coupling, across_grid, resident_member_arguments<T>>);
  kernels.block_noisy = RHODES_KERNEL(resident_kernel<Coupling, within_block, forced_arguments<T>>);
  kernels.grid_noisy = RHODES_KERNEL(resident_kernel<Coupling, across_grid, forced_arguments<T>>);
}

template <class Equations, class T>
void compile_delayed(network_program<T>& program) {
  using coupling = delayed<Equations, T>;
  using gather = gather_job<coupling>;
  program.delayed = {.shown_width = program.by_edge.shown_width,
                     .term_width = program.by_edge.term_width,
                     .gather = compile_job<gather>(&cpu_job<gather, stage_arguments<T>>),
                     .balanced = RHODES_KERNEL(balanced_kernel<coupling, T>)};
  if constexpr (has_edge_state<Equations>) {
    using job = edge_state_job<coupling>;
    program.delayed_edge_state = compile_job<job>(&cpu_job<job, stage_arguments<T>>);
  } else {
    program.delayed.block_resident = RHODES_KERNEL(delayed_kernel<by_edge<Equations, T>, T>);
  }
}

template <class Equations, class T>
void compile_separated(network_program<T>& program) {
  using coupling = separated<Equations, T>;
  using trial = trial_job<Equations>;
  program.separated = compile_coupling<coupling, T>(nullptr);
  program.send = compile_job<send_job<coupling>>(&cpu_stage<coupling, T>::send);
  program.receive = compile_job<receive_job<coupling>>(&cpu_stage<coupling, T>::receive);
  program.trial = compile_job<trial>(&cpu_job<trial, trial_arguments<T>>);
  program.total_messages = RHODES_KERNEL(total_messages_kernel<coupling, T>);
  program.all_to_all = RHODES_KERNEL(all_to_all_kernel<coupling, T>);
  compile_resident<coupling>(program.separated);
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

template <class Equations, real T>
network_program<T> compile_network(const Equations& equations) {
  using coupling = by_edge<Equations, T>;
  network_program<T> program;
  if constexpr (requires { Equations::variables; }) {
    program.variables = names_in(Equations::variables);
  }
  program.equations = image_of(equations);
  program.by_edge = compile_coupling<coupling, T>(&cpu_stage<coupling, T>::gather);
  program.gather_runs = RHODES_KERNEL(job_run_kernel<gather_job<coupling>, stage_arguments<T>>);
  if constexpr (has_edge_state<Equations>) {
    static_assert(!separable<Equations, T>, "a coupling whose edges have state is not separable");
    using job = edge_state_job<coupling>;
    program.edge_variables = names_in(Equations::edge_variables);
    program.edge_state = compile_job<job>(&cpu_job<job, stage_arguments<T>>);
  } else {
    using job = member_dxdt_job<coupling>;
    program.member_derivatives = compile_job<job>(&cpu_job<job, network_points<T>>);
    compile_resident<coupling>(program.by_edge);
  }
  program.noise = coupling::noise;
  program.time.use.is_unseen = network_mentions_time<Equations, T>(equations);
  compile_delayed<Equations>(program);
  if constexpr (separable<Equations, T>) compile_separated<Equations>(program);
  return program;
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
