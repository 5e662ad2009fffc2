// What a system's kernels are given.
#pragma once

#include <rhodes/methods/member_run.hpp>
#include <rhodes/methods/noise.hpp>
#include <rhodes/methods/rosenbrock.hpp>
#include <rhodes/methods/subdiagonal.hpp>
#include <rhodes/rhs/actions.hpp>

namespace rhodes::detail {

inline constexpr int max_system_variables = 256;

namespace tuning {
// Measured on an H100.
inline constexpr int system_threads = 128;
/// The most variables for which a step's derivatives, or a Jacobian, stay in registers.
inline constexpr int max_variables_unrolled = 16;
inline constexpr int max_variables_factored = 8;
inline constexpr int max_dxdt_bytes_for_four_blocks = 168;
inline constexpr int max_state_bytes_for_four_blocks = 32;
}  // namespace tuning

template <class T, class Method>
struct stepping_arguments {
  member_run<T> run;
  Method method;
};

template <class T>
struct fixed_arguments {
  member_equations equations;
  subdiagonal_run<T> subdiagonal;
  step_noise<T> noise;
  const T* from;
  T* to;
};

template <class T>
struct forced_system_arguments : fixed_arguments<T> {
  history_rings<T> past;
  step_actions actions;
};

/// For an action, or for a whole stage with delays.
template <class T>
struct system_work {
  action_work<T> job;
  member_equations equations;
};

template <class T>
struct evaluating_arguments {
  member_axis members;
  const T* x;
  stage_time time;
  T* out;
};

template <class T>
struct system_inputs {
  input_job<T> job;
};

}  // namespace rhodes::detail
