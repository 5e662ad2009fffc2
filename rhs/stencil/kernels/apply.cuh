// One apply. A thread takes two cells of a row, a warp's width apart, which share their address
// arithmetic and wait for memory together. Neighbours come through the cache, and the stage's sums
// are formed while the derivative is in registers. Cells that have a boundary in reach are left to
// the first blocks, which take them from a list: their calls would otherwise cost every cell its
// registers.
#pragma once

#include <rhodes/core/tuning.hpp>
#include <rhodes/rhs/block_fold.cuh>
#include <rhodes/rhs/stencil/sources.hpp>
#include <rhodes/rhs/stencil/tuning.hpp>

namespace rhodes::detail {

template <class Scheme, int Apply, bool IsNoisy>
class gpu_apply {
 public:
  using T = typename Scheme::value_type;

  __device__ __forceinline__ void run(const apply_arguments<T>& arguments) {
    if (arguments.work.members.is_idle()) return;
    RHODES_UNROLL
    for (double& total : totals_) total = neutral_for(kind);
    take_cells(arguments);
    if (is_reduction(kind) && arguments.block_totals != nullptr) store_totals(arguments);
  }

 private:
  using equations_type = typename Scheme::equations_type;
  using result_type = apply_value<Scheme, Apply>;
  static constexpr int fields = width<result_type>;
  static constexpr bool is_stage = Apply == applies<equations_type>::last;
  static constexpr int count = IsNoisy ? 1 : tuning::cells_per_applying_thread(fields);
  static constexpr pass_kind kind = [] {
    if constexpr (is_stage)
      return pass_kind::cell;
    else
      return applies<equations_type>::template tag<Apply>::kind;
  }();
  static_assert(count <= 2 && Scheme::radius <= warp_lanes);

  __device__ __forceinline__ void store_totals(const apply_arguments<T>& arguments) const {
    double* const own = arguments.block_totals + launch_member() * arguments.totals_stride;
    RHODES_UNROLL
    for (int k = 0; k < fields; ++k) {
      if (k > 0) __syncthreads();
      const double total = fold_over_block(kind, totals_[k]);
      if (threadIdx.x == 0) own[index_t{k} * gridDim.x + blockIdx.x] = total;
    }
  }

  __device__ __forceinline__ void take_cells(const apply_arguments<T>& arguments) {
    const frame<T>& grid = arguments.grid;
    const apply_inputs<Scheme> inputs{
        arguments, arguments.equations.template of<equations_type>(launch_member()),
        arguments.work.time.of(launch_member())};
    if (blockIdx.x < arguments.boundary_blocks) return take_at_boundary(inputs);
    const triple first = first_cell(arguments);
    if (first[0] >= grid.cells[0] || first[1] >= grid.cells[1]) return;
    const index_t cell = grid.index(first);
    const index_t ahead = cell + threadIdx.x % warp_lanes * (count - 1) + arguments.lookahead;
#pragma unroll 1
    for (int i = 0; i < arguments.stream_count && ahead < grid.size; ++i)
      prefetch(arguments.streams[i] + ahead);

    // A bit for each of the two cells.
    unsigned taken = count > 1 && first[0] + warp_lanes < grid.cells[0] ? 3 : 1;
    if (arguments.boundary_blocks > 0) {
      RHODES_UNROLL
      for (int i = 0; i < count; ++i) {
        if (!is_mine(inputs, moved(first, 0, i * warp_lanes))) taken &= ~(1U << i);
      }
    }
    if (taken == 1 || taken == 2) take<1>(inputs, moved(first, 0, taken == 1 ? 0 : warp_lanes));
    if (count > 1 && taken == 3) take<count>(inputs, first);
  }

  __device__ __forceinline__ static triple first_cell(const apply_arguments<T>& arguments) {
    const int log2 = arguments.columns_log2;
    const unsigned block = blockIdx.x - arguments.boundary_blocks;
    const unsigned block_row = Scheme::dimensions > 1 ? block / arguments.blocks_along[0] : 0;
    const unsigned z = Scheme::dimensions == 3 ? block_row / arguments.blocks_along[1] : 0;
    const unsigned thread = ((block - block_row * arguments.blocks_along[0]) << log2) +
                            (threadIdx.x & ((1 << log2) - 1));
    const unsigned x = thread + thread / warp_lanes * warp_lanes * (count - 1);
    const unsigned y =
        (block_row - z * arguments.blocks_along[1]) * (blockDim.x >> log2) + (threadIdx.x >> log2);
    return {static_cast<int>(x), Scheme::dimensions > 1 ? static_cast<int>(y) : 0,
            static_cast<int>(z)};
  }

  __device__ __forceinline__ static void prefetch(const T* value) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(value));
  }

  __device__ __forceinline__ static bool is_mine(const apply_inputs<Scheme>& inputs,
                                                 const triple& at) {
    const apply_arguments<T>& arguments = inputs.arguments;
    if (at[0] >= arguments.grid.cells[0] || !clears_sides(arguments.grid, at, Scheme::radius))
      return false;
    return arguments.mask == nullptr ||
           arguments.mask[arguments.grid.index(at)] != cell_kind::near_solid;
  }

  template <int Count>
  __device__ __forceinline__ void take(const apply_inputs<Scheme>& inputs, const triple& first) {
    const apply_arguments<T>& arguments = inputs.arguments;
    const index_t cell = arguments.grid.index(first);
    finish<Count>(inputs, first, [&](int i) {
      const open_source<Scheme> source{inputs, first, i * warp_lanes, i == 0, i == Count - 1};
      const result_type open =
          apply_cell<Scheme, Apply>(inputs, source, moved(first, 0, i * warp_lanes));
      const bool solid =
          arguments.mask != nullptr && arguments.mask[cell + i * warp_lanes] == cell_kind::solid;
      return solid ? result_in_solid<result_type>(arguments) : open;
    });
  }

  __device__ __forceinline__ void take_at_boundary(const apply_inputs<Scheme>& inputs) {
    const apply_arguments<T>& arguments = inputs.arguments;
    const index_t number = index_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (number >= arguments.boundary_count) return;
    const triple at = arguments.boundary_cells[number];
    const index_t cell = arguments.grid.index(at);
    const result_type result = apply_at_boundary<Scheme, Apply>(
        inputs, at, arguments.mask != nullptr ? arguments.mask[cell] : cell_kind::open);
    finish<1>(inputs, at, [&](int /*i*/) { return result; });
  }

  template <int Count, class Result>
  __device__ __forceinline__ void finish(const apply_inputs<Scheme>& inputs, const triple& first,
                                         const Result& result_at) {
    const apply_arguments<T>& arguments = inputs.arguments;
    const index_t cell = arguments.grid.index(first);
    // More fields would have too many operands to keep in registers.
    constexpr bool early = is_stage && fields <= 2;
    const index_t size = arguments.grid.size;
    const stage<T>& work = arguments.work;
    const bool halted = is_stage && work.guard.halted();
    typename stage<T>::template operands<Count> loaded[fields];
    RHODES_UNROLL
    for (int k = 0; k < fields; ++k) {
      if (early) work.load(cell + k * size, Count, loaded[k], warp_lanes);
    }
    T results[fields][Count];
    RHODES_UNROLL
    for (int i = 0; i < Count; ++i) {
      result_type result = result_at(i);
      if constexpr (IsNoisy) {
        work.add_noise(cell + i * warp_lanes, size,
                       amplitude_in_cell(inputs, moved(first, 0, i * warp_lanes)), result);
      }
      RHODES_UNROLL
      for (int k = 0; k < fields; ++k) results[k][i] = part(result, k);
    }
    if (halted) return;
    RHODES_UNROLL
    for (int k = 0; k < fields; ++k) {
      const index_t at = cell + k * size;
      if constexpr (is_stage) {
        if (!early) work.load(at, Count, loaded[k], warp_lanes);
        finish_guarded<Count>(work, at, Count, results[k], loaded[k], warp_lanes);
      } else if (is_reduction(kind) && arguments.block_totals != nullptr) {
        RHODES_UNROLL
        for (int i = 0; i < Count; ++i) totals_[k] = folded(kind, totals_[k], results[k][i]);
      } else {
        RHODES_UNROLL
        for (int i = 0; i < Count; ++i)
          work.dxdt[inputs.in_workspace() + at + i * warp_lanes] = results[k][i];
      }
    }
  }

  double totals_[fields];
};

/// Noise has a kernel of its own: as a branch it would take the registers that the others need.
template <class Scheme, int Apply, class T, bool IsNoisy = false>
__global__ void __launch_bounds__(
    tuning::block_threads,
    tuning::apply_blocks(applies<typename Scheme::equations_type>::inputs(Apply), Scheme::radius,
                         Scheme::corners))
    apply_kernel(const __grid_constant__ apply_arguments<T> arguments) {
  gpu_apply<Scheme, Apply, IsNoisy>().run(arguments);
}

}  // namespace rhodes::detail
