// A Gaussian process's program, from a covariance function.
#pragma once

#include <rhodes/rhs/gaussian/kernel_list.hpp>

#include <cstring>

namespace rhodes::detail {
inline namespace RHODES_COMPILER {

/// `hyperparameters` are for a function that does not name its own. A file that nvcc does not
/// compile takes its GPU code from `gpu_code`, if there is one.
template <class Covariance, real T>
covariance_program<T> compile_covariance(const Covariance& function, index_t observations,
                                         std::vector<hyperparameter> hyperparameters = {},
                                         jit_module* gpu_code = nullptr) {
  static_assert(
      std::is_trivially_copyable_v<Covariance>,
      "a covariance function is copied to the GPU byte by byte, so it may hold only numbers");
  if constexpr (names_hyperparameters<Covariance>) {
    for (const char* name : Covariance::hyperparameters) hyperparameters.push_back({name});
  }
  covariance_program<T> program{.covariance = std::vector<std::byte>(sizeof function),
                                .hyperparameters = std::move(hyperparameters),
                                .directions = covariance_calls<Covariance, T>::directions};
  if constexpr (!std::is_empty_v<Covariance>)
    std::memcpy(program.covariance.data(), &function, sizeof function);
  list_covariance_kernels<Covariance>(program, observations, struct_compiler(gpu_code));
  return program;
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
