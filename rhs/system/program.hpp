// All that depends on the type of a system's equations, as a table for launchers that do not.
#pragma once

#include <rhodes/methods/chain.hpp>
#include <rhodes/methods/rosenbrock.hpp>
#include <rhodes/rhs/amplitude.hpp>
#include <rhodes/rhs/members.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes::detail {

namespace tuning {
// Measured on an H100.
inline constexpr int system_threads = 128;
/// The most variables for which a step's slopes, or a Jacobian, stay in registers.
inline constexpr int most_variables_unrolled = 16;
inline constexpr int most_variables_factored = 8;
inline constexpr int most_slope_bytes_for_four_blocks = 168;
}  // namespace tuning

template <class T, class Method>
struct stepping_arguments {
  member_run<T> run;
  Method method;
};

template <class T>
struct noisy_arguments {
  member_equations equations;
  chain_run<T> chain;
  step_noise<T> noise;
  const T* from;
  T* to;
};

template <class T>
struct evaluating_arguments {
  member_points<T> at;
  stage_time time;  ///< Of all members, if they have none of their own.
};

/// A job from jobs.hpp, for either device. Empty if the equations do not suit it.
template <class Arguments>
struct system_job {
  void (*cpu)(const Arguments& arguments, index_t first, index_t last) = nullptr;
  kernel_handle gpu = nullptr;

  explicit operator bool() const { return cpu != nullptr; }
};

template <class T>
struct system_program {
  layout shape;
  equations_image equations;
  index_t event_bytes = 0;
  bool has_criterion = false;
  noise_kind noise = noise_kind::none;

  system_job<evaluating_arguments<T>> slopes{};
  system_job<evaluating_arguments<T>> columns{};
  system_job<evaluating_arguments<T>> amplitudes{};
  system_job<noisy_arguments<T>> noisy{};
  /// For any tableau, and for those of five and seven stages with the slope at the end.
  system_job<stepping_arguments<T, tableau>> any{};
  system_job<stepping_arguments<T, tableau>> five{};
  system_job<stepping_arguments<T, tableau>> seven{};
  system_job<stepping_arguments<T, splitting>> symplectic{};
  system_job<stepping_arguments<T, rosenbrock_tableau>> rosenbrock{};
};

}  // namespace rhodes::detail
