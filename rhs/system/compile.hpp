// Instantiates a system's kernels for one struct of equations.
#pragma once

#include <rhodes/rhs/system/jobs.hpp>
#include <rhodes/rhs/system/program.hpp>
#include <rhodes/rhs/time_probe.hpp>

namespace rhodes::detail {
inline namespace RHODES_COMPILER {

template <class Job>
system_job<typename Job::arguments> compile_system_job() {
  return {&system_loop<Job>, RHODES_KERNEL(system_kernel<Job>)};
}

template <class Equations, class T, class Stepper>
auto compile_stepping() {
  return compile_system_job<stepping_job<Equations, T, Stepper>>();
}

template <class Equations, real T>
system_program<T> compile_system(const Equations& equations) {
  using problem = system_problem<Equations, T>;
  constexpr int n = problem::n;
  static_assert(n >= 1 && n <= max_system_variables,
                "a system has 1 to 256 variables: make a larger one a network or a stencil");
  static_assert(problem::events <= max_equation_events, "a system has at most 16 events");

  system_program<T> program{.shape = {.sites = n},
                            .equations = image_of(equations),
                            .has_criterion = problem::has_criterion,
                            .noise = problem::noise};
  if constexpr (requires { Equations::variables; })
    program.shape = {.sites = 1, .fields = {Equations::variables, Equations::variables + n}};
  program.shape.angles = program.equations.angles;
  program.shape.populations = program.equations.populations;
  program.time.use.has_events = problem::events > 0;
  program.time.use.is_unseen = mentions_time<Equations, T, system_site>([&](
      auto site) RHODES_RETURNS(equations.derivative(typename problem::value{}, site)));
  if constexpr (problem::events > 0) program.event_bytes = sizeof(event_memory<T, problem::events>);

  program.derivatives = compile_system_job<evaluating_job<Equations, T, wanted::dxdt>>();
  if constexpr (problem::noise != noise_kind::none)
    program.amplitudes = compile_system_job<evaluating_job<Equations, T, wanted::amplitude>>();
  program.noisy = compile_system_job<noisy_job<Equations, T>>();
  program.any = compile_stepping<Equations, T, runge_kutta_stepper<problem, 0, true>>();
  if constexpr (n <= tuning::max_variables_unrolled) {
    program.five = compile_stepping<Equations, T, runge_kutta_stepper<problem, 5, false>>();
    program.seven = compile_stepping<Equations, T, runge_kutta_stepper<problem, 7, false>>();
  }
  if constexpr (n % 2 == 0)
    program.symplectic = compile_stepping<Equations, T, splitting_stepper<problem>>();
  if constexpr (takes_duals<Equations, T>()) {
    program.columns = compile_system_job<evaluating_job<Equations, T, wanted::column>>();
    if constexpr (n <= tuning::max_variables_factored)
      program.rosenbrock = compile_stepping<Equations, T, rosenbrock_stepper<problem>>();
  }
  return program;
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
