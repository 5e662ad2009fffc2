// Every kernel of a system, and its counterpart on the CPU.
#pragma once

#include <rhodes/rhs/action_list.hpp>
#include <rhodes/rhs/system/cpu_lanes.hpp>
#include <rhodes/rhs/system/cpu_noisy_steps.hpp>
#include <rhodes/rhs/system/forced_jobs.hpp>
#include <rhodes/rhs/system/program.hpp>

namespace rhodes::detail {

/// Which of the jobs that only some systems have are wanted.
struct system_traits {
  bool has_noise = true;
  bool is_unrolled = true;
  bool is_large = true;
  bool splits = true;
  bool has_jacobian = true;
  bool is_factored = true;
  bool acts = true;
  bool is_delayed = true;
};

constexpr system_traits traits_of_system(int variables, noise_kind noise, bool takes_duals,
                                         bool acts, bool is_delayed = false) {
  return {.has_noise = noise != noise_kind::none,
          .is_unrolled = variables <= tuning::max_variables_unrolled,
          .is_large = variables > tuning::max_variables_unrolled,
          .splits = variables % 2 == 0,
          .has_jacobian = takes_duals,
          .is_factored = takes_duals && variables <= tuning::max_variables_factored,
          .acts = acts,
          .is_delayed = is_delayed};
}

inline namespace RHODES_COMPILER {

template <class Job, bool IsPossible = true, class Arguments>
void list_system_job([[maybe_unused]] system_job<Arguments>& job,
                     [[maybe_unused]] const auto& outer, [[maybe_unused]] bool is_wanted = true,
                     [[maybe_unused]] const char* header = "rhs/system/jobs.hpp") {
  if constexpr (IsPossible) {
    if (!is_wanted) return;
    const auto code = RHODES_WITH_TYPES(outer, Job);
    RHODES_SET_CPU_ENTRY(job.cpu, code, header, system_loop<Job>);
    job.gpu = RHODES_GPU_ENTRY(code, header, system_kernel<Job>);
  }
}

/// `Possible` leaves out the jobs that would not compile. For equations that are written at run
/// time, only `actual` can tell.
template <class Equations, system_traits Possible, class T>
void list_system_kernels(system_program<T>& program, const auto& code,
                         system_traits actual = Possible) {
  using problem = system_problem<Equations, T>;
  list_system_job<evaluating_job<Equations, T, wanted::dxdt>>(program.derivatives, code);
  list_system_job<evaluating_job<Equations, T, wanted::amplitude>, Possible.has_noise>(
      program.amplitudes, code, actual.has_noise);
  list_system_job<evaluating_job<Equations, T, wanted::column>, Possible.has_jacobian>(
      program.columns, code, actual.has_jacobian);
  list_system_job<fixed_job<Equations, T, false>, Possible.is_large>(program.quiet, code,
                                                                     actual.is_large);
  list_system_job<stepping_job<Equations, T, runge_kutta_stepper<problem, 0, true>>>(program.any,
                                                                                     code);
  list_system_job<stepping_job<Equations, T, runge_kutta_stepper<problem, 5, false>>,
                  Possible.is_unrolled>(program.five, code, actual.is_unrolled);
  list_system_job<stepping_job<Equations, T, runge_kutta_stepper<problem, 7, false>>,
                  Possible.is_unrolled>(program.seven, code, actual.is_unrolled);
  if constexpr (Possible.is_unrolled) {
    using Two = stepping_job<Equations, T, runge_kutta_stepper<problem, 2, false>>;
    using Three = stepping_job<Equations, T, runge_kutta_stepper<problem, 3, false>>;
    const auto of_jobs = RHODES_WITH_TYPES(code, Two, Three);
    if (actual.is_unrolled) {
      program.two.gpu = RHODES_GPU_ENTRY(of_jobs, "rhs/system/jobs.hpp", system_kernel<Two>);
      program.three.gpu = RHODES_GPU_ENTRY(of_jobs, "rhs/system/jobs.hpp", system_kernel<Three>);
    }
  }
  const auto named = RHODES_WITH_TYPES(code, Equations, T);
  RHODES_SET_CPU_ENTRY(program.lanes.cpu, named, "rhs/system/cpu_lanes.hpp",
                       system_lanes<Equations, T>);
  program.noisy.gpu =
      RHODES_GPU_ENTRY(named, "rhs/system/jobs.hpp", system_kernel<fixed_job<Equations, T, true>>);
  [[maybe_unused]] constexpr const char* with_noise = "rhs/system/cpu_noisy_steps.hpp";
  RHODES_SET_CPU_ENTRY(program.noisy.cpu, named, with_noise, cpu_noisy_steps<Equations, T, 1>::run);
  RHODES_SET_CPU_ENTRY(program.noisy_lanes.cpu, named, with_noise,
                       cpu_noisy_steps<Equations, T, tuning::cpu_lanes>::run);
  list_system_job<stepping_job<Equations, T, splitting_stepper<problem>>, Possible.splits>(
      program.symplectic, code, actual.splits);
  list_system_job<stepping_job<Equations, T, rosenbrock_stepper<problem>>, Possible.is_factored>(
      program.rosenbrock, code, actual.is_factored);
  constexpr const char* forced = "rhs/system/forced_jobs.hpp";
  list_system_job<forced_job<Equations, T>, Possible.acts>(
      program.forced, code, actual.acts || actual.is_delayed, forced);
  list_system_job<acting_job<Equations, T>, Possible.acts>(program.acting, code, actual.acts,
                                                           forced);
  list_system_job<delayed_stage_job<Equations, T>, Possible.is_delayed>(program.delayed_stage, code,
                                                                        actual.is_delayed, forced);
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
