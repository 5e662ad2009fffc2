// One sweep, with a thread for each cell. Neighbours come through the cache, and the stage's sums
// are formed while the slope is in registers.
#pragma once

#include <rhodes/core/tuning.hpp>
#include <rhodes/rhs/stencil/sources.hpp>

namespace rhodes::detail {

template <class Scheme>
__device__ __forceinline__ triple
cell_of_thread(const sweep_arguments<typename Scheme::value_type>& arguments) {
  if constexpr (Scheme::dimensions == 1)
    return {static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x), 0, 0};
  const int log2 = arguments.columns_log2;
  const unsigned block_row = blockIdx.x / arguments.blocks_along[0];
  const unsigned z = Scheme::dimensions == 3 ? block_row / arguments.blocks_along[1] : 0;
  const unsigned x = ((blockIdx.x - block_row * arguments.blocks_along[0]) << log2) +
                     (threadIdx.x & ((1 << log2) - 1));
  const unsigned y =
      (block_row - z * arguments.blocks_along[1]) * (blockDim.x >> log2) + (threadIdx.x >> log2);
  return {static_cast<int>(x), static_cast<int>(y), static_cast<int>(z)};
}

template <class Scheme, int Sweep, class T>
__global__ void __launch_bounds__(tuning::block_threads)
    sweep_kernel(const __grid_constant__ sweep_arguments<T> arguments) {
  using equations_type = typename Scheme::equations_type;
  constexpr int fields = width<sweep_value<Scheme, Sweep>>;
  constexpr bool is_stage = Sweep == sweeps<equations_type>::last;
  // More fields would have too many operands to keep in registers.
  constexpr bool early = is_stage && fields <= 2;
  const frame<T>& grid = arguments.grid;
  const stage<T>& work = arguments.work;
  const triple at = cell_of_thread<Scheme>(arguments);
  if (at[0] >= grid.cells[0] || at[1] >= grid.cells[1]) return;
  const index_t cell = grid.index(at);

  const bool halted = is_stage && work.guard.halted();
  const cell_kind kind = arguments.mask != nullptr ? arguments.mask[cell] : cell_kind::open;
  typename stage<T>::template operands<1> loaded[fields];
  RHODES_UNROLL
  for (int k = 0; k < fields; ++k) {
    if (early) work.load(cell + k * grid.size, 1, loaded[k]);
  }
  const sweep_inputs<Scheme> inputs{
      arguments, *static_cast<const equations_type*>(arguments.equations), work.time()};
  bool open = kind == cell_kind::open;
  RHODES_UNROLL
  for (int axis = 0; axis < Scheme::dimensions; ++axis)
    open = open && inputs.clears_sides(axis, at[axis]);
  auto result = open ? sweep_cell<Scheme, Sweep, open_source<Scheme, true>>(inputs, at)
                     : sweep_at_wall<Scheme, Sweep>(inputs, at, kind);

  if constexpr (is_stage) {
    if (halted) return;
    RHODES_UNROLL
    for (int k = 0; k < fields; ++k) {
      if (!early) work.load(cell + k * grid.size, 1, loaded[k]);
      finish_guarded<1>(work, cell + k * grid.size, 1, &part(result, k), loaded[k]);
    }
  } else {
    RHODES_UNROLL
    for (int k = 0; k < fields; ++k) work.slope[cell + k * grid.size] = part(result, k);
  }
}

}  // namespace rhodes::detail
