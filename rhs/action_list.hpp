// Naming the loops that do a family's actions.
#pragma once

#include <rhodes/core/jit/compiled_loop.hpp>
#include <rhodes/core/jit/kernel_list.hpp>
#include <rhodes/rhs/actions.hpp>
#include <rhodes/rhs/amplitude.hpp>

namespace rhodes::detail {

/// For equations that are written at run time, whose kernels are compiled only if they are used.
inline constexpr action_traits every_action{true, 1, true, true, true};

/// For a struct in C++. Throws `input_error` if it has `shared_noise` without `noise`.
inline noise_kind noise_with(noise_kind own, const action_traits& actions) {
  require(!actions.shares_noise || own != noise_kind::none,
          "equations with `shared_noise` need `noise` too, even if that gives 0");
  return actions.shares_noise ? noise_kind::multiplicative : own;
}

inline namespace RHODES_COMPILER {

template <class Body>
void list_loop(compiled_loop& loop, const auto& outer, [[maybe_unused]] const char* header) {
  const auto code = RHODES_WITH_TYPES(outer, Body);
  RHODES_SET_CPU_ENTRY(loop.cpu, code, header, for_each_in<Body>);
  loop.gpu = RHODES_GPU_ENTRY(code, header, for_each_kernel<Body>);
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
