// All that depends on the type of a covariance function, as a table for launchers that do not.
#pragma once

#include <rhodes/linalg/launch.hpp>
#include <rhodes/rhs/gaussian/hyperparameter.hpp>
#include <rhodes/rhs/gaussian/jobs.hpp>

#include <cstddef>
#include <vector>

namespace rhodes::detail {

template <class Job>
struct compiled_loop {
  kernel_handle gpu = nullptr;
  code_handle<range_function> cpu = nullptr;

  /// Each item evaluates about `each` covariances.
  void run(const context& ctx, index_t items, index_t each, const Job& job) const {
    if (ctx.on_gpu()) return gpu_of(ctx).launch(gpu, thread_per_item(items), items, job);
    run_ranges(ctx, items, divide_up(tuning::cpu_covariance_grain, each), cpu.get(), &job);
  }
};

template <class T, int Side, int Tiles>
team_kernel likelihood_launch(kernel_handle kernel, std::size_t hyperparameters) {
  constexpr int teams = team_threads(Side) / (Side * Side);
  return {kernel, team_threads(Side), teams,
          (parked_entries(Side, Tiles) + teams * hyperparameters) * sizeof(T)};
}

/// The GPU kernels are null if the model was compiled without nvcc.
template <real T>
struct covariance_program {
  std::vector<std::byte> covariance{};
  std::vector<hyperparameter> hyperparameters{};
  int directions = 0;
  bool is_stationary = false;  ///< Whether it is known to depend on differences of inputs alone.
  team_kernel on_chip{};       ///< For this many observations. It is null for too many.
  compiled_loop<covariance_job<T>> values{};
  compiled_loop<derivative_job<T>> derivatives{};
};

}  // namespace rhodes::detail
