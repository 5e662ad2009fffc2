// Every kernel of a stencil, and its counterpart on the CPU. The compiler that these functions are
// given knows `Scheme` and `T`.
#pragma once

#include <rhodes/rhs/action_list.hpp>
#include <rhodes/rhs/stencil/actions.hpp>
#include <rhodes/rhs/stencil/block_shapes.hpp>
#include <rhodes/rhs/stencil/cpu/apply.hpp>
#include <rhodes/rhs/stencil/program.hpp>

#ifdef __CUDACC__
#include <rhodes/rhs/stencil/kernels/apply.cuh>
#include <rhodes/rhs/stencil/kernels/streaming.cuh>
#include <rhodes/rhs/stencil/kernels/tile.cuh>
#endif

namespace rhodes::detail {
inline namespace RHODES_COMPILER {

/// For equations that are written at run time, only `number` tells which apply this is.
template <class Scheme, int Apply, bool IsLast, class T>
void list_apply(compiled_apply<T>& apply, const auto& outer, int number = Apply) {
  const auto code = outer.with("Apply", number);
  [[maybe_unused]] constexpr const char* header = "rhs/stencil/kernels/apply.cuh";
  apply.cells_per_thread =
      tuning::cells_per_applying_thread(static_cast<int>(apply.results.size()));
  RHODES_SET_CPU_ENTRY(apply.cpu, code, "rhs/stencil/cpu/apply.hpp", cpu_apply<Scheme, Apply>::run);
  apply.gpu = RHODES_GPU_ENTRY(code, header, apply_kernel<Scheme, Apply, T>);
  if constexpr (IsLast)
    apply.noisy_gpu = RHODES_GPU_ENTRY(code, header, apply_kernel<Scheme, Apply, T, true>);
}

template <class Scheme, class T>
void list_stencil_actions(stencil_program<T>& program, const auto& code) {
  [[maybe_unused]] constexpr const char* header = "rhs/stencil/actions.hpp";
  RHODES_SET_CPU_ENTRY(program.acting.cpu, code, header, for_each_in<acting_at_cells<Scheme, T>>);
  program.acting.gpu = RHODES_GPU_ENTRY(code, header, for_each_kernel<acting_at_cells<Scheme, T>>);
}

/// Only the JIT can know the form.
template <class T>
void list_trips(stencil_program<T>& program, const auto& outer) {
  if (!outer.has_module()) return;
  program.trip_kernel = [outer](const std::string& form, bool is_hurried) {
    auto code = outer.with("Form", jit_constant{"trip_form", form});
    if (is_hurried) code.hurry();
    return kernel_handle::on_demand(
        code.find(true, "rhs/stencil/kernels/trip.cuh", "trip_kernel<trip_plan<Scheme, Form>, T>"));
  };
}

/// nvcc must not see a kernel that does not apply. The JIT never compiles one.
template <class Scheme, int Candidate>
constexpr bool may_block([[maybe_unused]] bool streams) {
#ifdef __CUDACC__
  using equations = typename Scheme::equations_type;
  constexpr block_shape shape = tuned_shape<Scheme, Candidate>::value;
  return shape.levels > 0 && (shape.prefetch > 0) == streams && applies<equations>::last == 0 &&
         sizeof(equations) <= max_temporal_block_equation_bytes<typename Scheme::value_type>;
#else
  return true;
#endif
}

/// For a program that has all else.
template <class Scheme, int Candidate = 0, class T>
void list_temporal_blocks(stencil_program<T>& program, const auto& outer) {
  if (!program.passes.empty() ||
      program.equations.bytes.size() > max_temporal_block_equation_bytes<T>)
    return;
  auto code = outer.with("Candidate", Candidate);
  code.hurry();
  const block_shape shape = candidate_shape(
      Candidate, {program.dimensions, static_cast<int>(program.derivative.results.size()),
                  program.radius, program.corners, sizeof(T), program.has_boundary_value});
  kernel_handle kernel = nullptr;
  if constexpr (may_block<Scheme, Candidate>(true)) {
    if (shape.levels > 0 && shape.prefetch > 0)
      kernel = RHODES_GPU_ENTRY(code, "rhs/stencil/kernels/streaming.cuh",
                                streaming_kernel<block_plan<Scheme, tuned_shape<Scheme, Candidate>>,
                                                 T, typename Scheme::equations_type>);
  }
  if constexpr (may_block<Scheme, Candidate>(false)) {
    if (shape.levels > 0 && shape.prefetch == 0)
      kernel = RHODES_GPU_ENTRY(code, "rhs/stencil/kernels/tile.cuh",
                                tile_kernel<block_plan<Scheme, tuned_shape<Scheme, Candidate>>, T,
                                            typename Scheme::equations_type>);
  }
  if (kernel != nullptr) program.temporal_blocks.push_back({shape, kernel});
  if constexpr (Candidate + 1 < block_candidates)
    list_temporal_blocks<Scheme, Candidate + 1>(program, outer);
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
