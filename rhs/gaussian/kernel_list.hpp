// Every kernel of a covariance function, and its counterpart on the CPU.
#pragma once

#include <rhodes/core/jit/kernel_list.hpp>
#include <rhodes/rhs/gaussian/program.hpp>

#ifdef __CUDACC__
#include <rhodes/rhs/gaussian/likelihood.cuh>
#endif

namespace rhodes::detail {
inline namespace RHODES_COMPILER {

template <class Loop>
void list_loop(compiled_loop& loop, const auto& outer) {
  const auto code = RHODES_WITH_TYPES(outer, Loop);
  [[maybe_unused]] constexpr const char* header = "rhs/gaussian/jobs.hpp";
  RHODES_SET_CPU_ENTRY(loop.cpu, code, header, for_each_in<Loop>);
  loop.gpu = RHODES_GPU_ENTRY(code, header, for_each_kernel<Loop>);
}

/// Sets the handles of a program that has its hyperparameters.
template <class Covariance, class T>
void list_covariance_kernels(covariance_program<T>& program, index_t observations,
                             const auto& outer) {
  list_loop<covariance_loop<Covariance, T>>(program.values, outer);
  list_loop<derivative_loop<Covariance, T>>(program.derivatives, outer);
  program.in_registers = first_that_holds(
      observations + 1, tuning::likelihood_teams{}, [&]<int Side, int Tiles>(square<Side, Tiles>) {
        const auto code =
            RHODES_WITH_TYPES(outer, Covariance, T).with("Side", Side).with("Tiles", Tiles);
        return likelihood_launch<T, Side, Tiles>(
            RHODES_GPU_ENTRY(code, "rhs/gaussian/likelihood.cuh",
                             likelihood_kernel<Covariance, T, Side, Tiles>),
            program.hyperparameters.size());
      });
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
