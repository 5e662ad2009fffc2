// Every kernel of a network, and its counterpart on the CPU.
#pragma once

#include <rhodes/core/jit/kernel_list.hpp>
#include <rhodes/rhs/action_list.hpp>
#include <rhodes/rhs/network/actions.hpp>
#include <rhodes/rhs/network/cpu_edge_stage.hpp>
#include <rhodes/rhs/network/cpu_stage.hpp>
#include <rhodes/rhs/network/program.hpp>
#include <rhodes/rhs/network/reductions.hpp>

#ifdef __CUDACC__
#include <rhodes/rhs/network/kernels/across_members.cuh>
#include <rhodes/rhs/network/kernels/all_to_all.cuh>
#include <rhodes/rhs/network/kernels/balanced.cuh>
#include <rhodes/rhs/network/kernels/delayed.cuh>
#include <rhodes/rhs/network/kernels/delayed_team.cuh>
#include <rhodes/rhs/network/kernels/pairwise.cuh>
#include <rhodes/rhs/network/kernels/product_team.cuh>
#include <rhodes/rhs/network/kernels/resident.cuh>
#include <rhodes/rhs/network/kernels/several_nodes.cuh>
#include <rhodes/rhs/network/kernels/team.cuh>
#endif

namespace rhodes::detail {

enum class edge_form { plain, separable, with_state };

inline constexpr const char* network_jobs = "rhs/network/jobs.hpp";
inline constexpr const char* network_on_cpu = "rhs/network/cpu_stage.hpp";

inline namespace RHODES_COMPILER {

template <class Job, class Arguments>
void list_gpu_job(compiled_job<Arguments>& job, const auto& outer) {
  const auto code = RHODES_WITH_TYPES(outer, Job, Arguments);
  job.gpu = RHODES_GPU_ENTRY(code, network_jobs, job_kernel<Job, Arguments>);
}

template <class Job, class Arguments>
void list_job(compiled_job<Arguments>& job, const auto& outer) {
  list_gpu_job<Job>(job, outer);
  const auto code = RHODES_WITH_TYPES(outer, Job, Arguments);
  RHODES_SET_CPU_ENTRY(job.cpu, code, network_on_cpu, cpu_job<Job, Arguments>);
}

template <class Coupling, class Arguments, class T>
void list_resident(resident_kernels& kernels, const auto& outer) {
  const auto code = RHODES_WITH_TYPES(outer, Coupling, Arguments, T);
  [[maybe_unused]] constexpr const char* header = "rhs/network/kernels/resident.cuh";
  kernels.block =
      RHODES_GPU_ENTRY(code, header, resident_kernel<Coupling, within_block, Arguments>);
  kernels.grid = RHODES_GPU_ENTRY(code, header, resident_kernel<Coupling, across_grid, Arguments>);
  kernels.team =
      RHODES_GPU_ENTRY(code, "rhs/network/kernels/team.cuh", team_kernel<Coupling, Arguments, T>);
}

template <class Coupling, class T>
void list_resident(coupling_kernels<T>& kernels, const auto& code) {
  list_resident<Coupling, resident_arguments<T>, T>(kernels.fixed, code);
  list_resident<Coupling, resident_member_arguments<T>, T>(kernels.own_steps, code);
  list_resident<Coupling, forced_arguments<T>, T>(kernels.noisy, code);
  const auto named = RHODES_WITH_TYPES(code, Coupling, T);
  kernels.several_nodes = RHODES_GPU_ENTRY(named, "rhs/network/kernels/several_nodes.cuh",
                                           several_nodes_kernel<Coupling, T>);
#ifndef __CUDACC__
  // It is long, and nvcc would compile it for every model.
  kernels.more_nodes = RHODES_GPU_ENTRY(named, "rhs/network/kernels/several_nodes.cuh",
                                        several_nodes_kernel<Coupling, T, true>);
#endif
}

/// Those that sum the terms of links on the GPU. Delays have no pairwise or grouped form.
template <class Coupling, bool SeesPresent = true, class T>
void list_sums(coupling_kernels<T>& kernels, const auto& outer) {
  const auto code = RHODES_WITH_TYPES(outer, Coupling, T);
  kernels.gather.gpu =
      RHODES_GPU_ENTRY(code, network_jobs, job_kernel<gather_job<Coupling>, stage_arguments<T>>);
  kernels.balanced =
      RHODES_GPU_ENTRY(code, "rhs/network/kernels/balanced.cuh", balanced_kernel<Coupling, T>);
  if constexpr (SeesPresent) {
    kernels.pairwise =
        RHODES_GPU_ENTRY(code, "rhs/network/kernels/pairwise.cuh", pairwise_kernel<Coupling, T>);
    kernels.grouped_show.gpu = RHODES_GPU_ENTRY(
        code, network_jobs, job_kernel<grouped_show_job<Coupling>, stage_arguments<T>>);
    kernels.grouped_gather.gpu = RHODES_GPU_ENTRY(
        code, network_jobs, job_kernel<grouped_gather_job<Coupling>, stage_arguments<T>>);
  }
}

/// On the CPU, a matrix product sums the messages.
template <class Equations, class T>
void list_separated(network_program<T>& program, const auto& outer) {
  using Coupling = separated<Equations, T>;
  list_sums<Coupling>(program.separated, outer);
  list_resident<Coupling>(program.separated, outer);
  list_job<trial_job<Equations>>(program.trial, outer);

  const auto code = RHODES_WITH_TYPES(outer, Coupling, T);
  RHODES_SET_CPU_ENTRY(program.send.cpu, code, network_on_cpu, cpu_stage<Coupling, T>::send);
  RHODES_SET_CPU_ENTRY(program.receive.cpu, code, network_on_cpu, cpu_stage<Coupling, T>::receive);
  program.send.gpu =
      RHODES_GPU_ENTRY(code, network_jobs, job_kernel<send_job<Coupling>, stage_arguments<T>>);
  program.receive.gpu =
      RHODES_GPU_ENTRY(code, network_jobs, job_kernel<receive_job<Coupling>, stage_arguments<T>>);
  [[maybe_unused]] constexpr const char* header = "rhs/network/kernels/all_to_all.cuh";
  program.total_messages = RHODES_GPU_ENTRY(code, header, total_messages_kernel<Coupling, T>);
  program.all_to_all = RHODES_GPU_ENTRY(code, header, all_to_all_kernel<Coupling, T>);
  program.product_team = RHODES_GPU_ENTRY(code, "rhs/network/kernels/product_team.cuh",
                                          product_team_kernel<Coupling, T>);
}

template <class Equations, action_traits Possible, class T>
void list_network_actions([[maybe_unused]] network_program<T>& program,
                          [[maybe_unused]] const auto& code) {
  [[maybe_unused]] constexpr const char* header = "rhs/network/actions.hpp";
  if constexpr (Possible.any()) {
    if (program.actions.any())
      list_loop<acting_at_nodes<Equations, T>>(program.at_nodes, code, header);
  }
  if constexpr (Possible.sends) {
    if (program.actions.sends)
      list_loop<receiving_at_nodes<Equations, T>>(program.receiving, code, header);
  }
  if constexpr (Possible.acts_on_edges) {
    if (program.actions.acts_on_edges)
      list_loop<acting_at_edges<Equations, T>>(program.at_edges, code, header);
  }
}

template <class Equations, class T>
void list_reductions(reduction_program<T>& program, const auto& outer) {
  const auto code = RHODES_WITH_TYPES(outer, Equations, T);
  [[maybe_unused]] constexpr const char* header = "rhs/network/reductions.hpp";
  RHODES_SET_CPU_ENTRY(program.cpu, code, header, reducing_nodes<Equations, T>::on_cpu);
  program.gpu = RHODES_GPU_ENTRY(code, header, reduction_kernel<Equations, T>);
}

/// Sets the handles of a program that has its widths.
template <class Equations, edge_form Form, class T>
void list_network_kernels(network_program<T>& program, const auto& outer) {
  using Coupling = by_edge<Equations, T>;
  using Delayed = delayed<Equations, T>;
  program.delayed.shown_width = program.by_edge.shown_width;
  program.delayed.term_width = program.by_edge.term_width;
  list_sums<Coupling>(program.by_edge, outer);
  list_sums<Delayed, false>(program.delayed, outer);

  const auto code = RHODES_WITH_TYPES(outer, Coupling, Delayed, T);
  RHODES_SET_CPU_ENTRY(program.by_edge.gather.cpu, code, network_on_cpu,
                       cpu_stage<Coupling, T>::gather);
  program.delayed.gather.cpu = program.by_edge.gather.cpu;
  program.across_members = RHODES_GPU_ENTRY(code, "rhs/network/kernels/across_members.cuh",
                                            across_members_kernel<Delayed, T>);
  program.gather_runs = RHODES_GPU_ENTRY(code, network_jobs,
                                         job_run_kernel<gather_job<Coupling>, stage_arguments<T>>);
  if constexpr (Form == edge_form::with_state) {
    const auto named = RHODES_WITH_TYPES(outer, Equations, T);
    RHODES_SET_CPU_ENTRY(program.edge_state.cpu, named, "rhs/network/cpu_edge_stage.hpp",
                         cpu_edge_stage<Equations, T>::run);
    program.delayed_edge_state.cpu = program.edge_state.cpu;
    list_gpu_job<edge_state_job<Coupling>>(program.edge_state, outer);
    list_gpu_job<edge_state_job<Delayed>>(program.delayed_edge_state, outer);
  } else {
    list_resident<Coupling>(program.by_edge, outer);
    program.delayed.fixed.block =
        RHODES_GPU_ENTRY(code, "rhs/network/kernels/delayed.cuh", delayed_kernel<Coupling, T>);
    program.delayed.fixed.team = RHODES_GPU_ENTRY(code, "rhs/network/kernels/delayed_team.cuh",
                                                  delayed_team_kernel<Delayed, T>);
  }
  if constexpr (Form == edge_form::separable) list_separated<Equations>(program, outer);
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
