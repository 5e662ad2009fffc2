// All that depends on the type of a covariance function, as a table for launchers that do not.
#pragma once

#include <rhodes/core/jit/compiled_loop.hpp>
#include <rhodes/linalg/dense/launch.hpp>
#include <rhodes/rhs/gaussian/hyperparameter.hpp>
#include <rhodes/rhs/gaussian/jobs.hpp>

#include <cstddef>
#include <vector>

namespace rhodes::detail {

template <class Job>
struct covariance_items : compiled_loop {
  /// Each item evaluates about `each` covariances.
  void run(const context& ctx, index_t items, index_t each, const Job& job) const {
    compiled_loop::run(ctx, items, job, divide_up(tuning::cpu_covariance_grain, each));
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
  team_kernel in_registers{};  ///< For this many observations. It is null for too many.
  covariance_items<covariance_job<T>> values{};
  covariance_items<derivative_job<T>> derivatives{};
};

}  // namespace rhodes::detail
