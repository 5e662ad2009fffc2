// A system's program, from a struct of equations.
#pragma once

#include <rhodes/rhs/system/kernel_list.hpp>
#include <rhodes/rhs/time_probe.hpp>

namespace rhodes::detail {

template <class Equations>
layout layout_of_system(const equations_image& image) {
  constexpr int n = system_size<Equations>();
  static_assert(n >= 1 && n <= max_system_variables,
                "a system has 1 to 256 variables: make a larger one a network or a stencil");
  layout shape{.sites = n};
  if constexpr (requires { Equations::variables; })
    shape = {.sites = 1, .fields = {Equations::variables, Equations::variables + n}};
  shape.angles = image.angles;
  shape.populations = image.populations;
  return shape;
}

inline namespace RHODES_COMPILER {

/// A file that nvcc does not compile takes its GPU code from `gpu_code`, if there is one.
template <class Equations, real T>
system_program<T> compile_system(const Equations& equations, jit_module* gpu_code = nullptr) {
  using problem = system_problem<Equations, T>;
  constexpr int n = problem::n;
  static_assert(problem::events <= max_equation_events, "a system has at most 16 events");

  system_program<T> program{.shape = {},
                            .equations = image_of(equations),
                            .has_criterion = problem::has_criterion,
                            .noise = problem::noise};
  program.shape = layout_of_system<Equations>(program.equations);
  program.time.use.has_events = problem::events > 0;
  program.time.use.is_unseen = mentions_time<Equations, T, system_site>([&](
      auto site) RHODES_RETURNS(equations.derivative(typename problem::value{}, site)));
  if constexpr (problem::events > 0) program.event_bytes = sizeof(event_memory<T, problem::events>);

  constexpr action_traits actions =
      actions_of<Equations, T, typename problem::value, system_site>();
  program.actions = actions;
  program.noise = noise_with(program.noise, actions);
  constexpr system_traits traits =
      traits_of_system(n, problem::noise, takes_duals<Equations, T>(), actions.any());
  list_system_kernels<Equations, traits>(program, struct_compiler(gpu_code));
  return program;
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
