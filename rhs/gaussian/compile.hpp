// Instantiates the kernels of one covariance function.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/rhs/gaussian/program.hpp>

#ifdef __CUDACC__
#include <rhodes/rhs/gaussian/likelihood.cuh>
#endif

#include <cstring>

namespace rhodes::detail {
inline namespace RHODES_COMPILER {

template <class Loop, class Job>
covariance_items<Job> compile_loop() {
  static_assert(sizeof(Loop) == sizeof(Job));
  return {{&for_each_in<Loop>, RHODES_KERNEL(for_each_kernel<Loop>)}};
}

/// `hyperparameters` are for a function that does not name its own.
template <class Covariance, real T>
covariance_program<T> compile_covariance(const Covariance& function,
                                         [[maybe_unused]] index_t observations,
                                         std::vector<hyperparameter> hyperparameters = {}) {
  static_assert(
      std::is_trivially_copyable_v<Covariance>,
      "a covariance function is copied to the GPU byte by byte, so it may hold only numbers");
  if constexpr (names_hyperparameters<Covariance>) {
    for (const char* name : Covariance::hyperparameters) hyperparameters.push_back({name});
  }
  covariance_program<T> program{
      .covariance = std::vector<std::byte>(sizeof function),
      .hyperparameters = std::move(hyperparameters),
      .directions = covariance_calls<Covariance, T>::directions,
      .values = compile_loop<covariance_loop<Covariance, T>, covariance_job<T>>(),
      .derivatives = compile_loop<derivative_loop<Covariance, T>, derivative_job<T>>()};
  if constexpr (!std::is_empty_v<Covariance>)
    std::memcpy(program.covariance.data(), &function, sizeof function);
#ifdef __CUDACC__
  program.in_registers = first_that_holds(
      observations + 1, tuning::likelihood_teams{}, [&]<int Side, int Tiles>(square<Side, Tiles>) {
        return likelihood_launch<T, Side, Tiles>(
            RHODES_KERNEL(likelihood_kernel<Covariance, T, Side, Tiles>),
            program.hyperparameters.size());
      });
#endif
  return program;
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
