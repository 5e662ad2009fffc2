// All that depends on the type of a system's equations, as a table for launchers that do not.
#pragma once

#include <rhodes/rhs/amplitude.hpp>
#include <rhodes/rhs/model_kernels.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/rhs.hpp>
#include <rhodes/rhs/system/kernel_arguments.hpp>
#include <rhodes/rhs/time_use.hpp>

namespace rhodes::detail {

/// A job from jobs.hpp, for either device. Empty if the equations do not suit it.
template <class Arguments>
struct system_job {
  cpu_handle<const Arguments&, index_t, index_t> cpu = nullptr;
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
  time_program time{};
  action_traits actions{};
  std::vector<int> delayed_fields{};
  /// With these parameters. Throws `input_error` for a delay that is negative.
  std::function<double(const parameter_store<T>&)> longest_delay{};

  system_job<evaluating_arguments<T>> derivatives{};
  system_job<evaluating_arguments<T>> columns{};
  system_job<evaluating_arguments<T>> amplitudes{};
  system_job<fixed_arguments<T>> noisy{};
  system_job<fixed_arguments<T>> noisy_lanes{};     ///< For many members on the CPU.
  system_job<fixed_arguments<T>> quiet{};           ///< For a system too large to unroll.
  system_job<forced_system_arguments<T>> forced{};  ///< With delays or actions.
  system_job<system_work<T>> delayed_stage{};
  system_job<system_work<T>> acting{};
  /// For any tableau, and for those of so many stages with the derivative at the end. The shortest
  /// two are for the GPU alone.
  system_job<stepping_arguments<T, tableau>> any{};
  system_job<stepping_arguments<T, tableau>> two{};
  system_job<stepping_arguments<T, tableau>> three{};
  system_job<stepping_arguments<T, tableau>> five{};
  system_job<stepping_arguments<T, tableau>> seven{};
  /// For any tableau, and many members on the CPU.
  system_job<stepping_arguments<T, tableau>> lanes{};
  system_job<stepping_arguments<T, splitting>> symplectic{};
  system_job<stepping_arguments<T, rosenbrock_tableau>> rosenbrock{};
};

}  // namespace rhodes::detail
