// A reduction within `trip_kernel`. All tiles of a member are on the GPU at once, and none streams.
// Each adds up the cells that it owns, and then the totals of all, in an order that never changes.
#pragma once

#include <rhodes/rhs/block_fold.cuh>
#include <rhodes/rhs/stencil/kernels/temporal_blocks.cuh>
#include <rhodes/rhs/stencil/kernels/trip_tile.cuh>

namespace rhodes::detail {

template <class Plan>
class trip_reductions {
 public:
  using T = typename Plan::value_type;

  __device__ __forceinline__ static T* results() {
    __shared__ T all[Plan::numbers > 0 ? Plan::numbers : 1];
    return all;
  }

  /// All threads call this, with the total of their own cells.
  template <pass_kind Kind>
  __device__ __forceinline__ void finish(const trip_arguments<T>& arguments, int slot,
                                         double total) {
    total = fold_over_block(Kind, total);
    const tiled_axis* axes = arguments.axes;
    if (const unsigned tiles = axes[0].tiles * axes[1].tiles * axes[2].tiles; tiles > 1)
      total = over_tiles<Kind>(arguments.totals, tiles, total);
    if (threadIdx.x == 0) {
      results()[slot] =
          static_cast<T>(Kind == pass_kind::mean ? total / arguments.totals.open_cells : total);
    }
    __syncthreads();
  }

 private:
  // Two arrays take turns, since a quick tile may write its next total before a slow one has read.
  template <pass_kind Kind>
  __device__ __forceinline__ double over_tiles(const tile_totals& room, unsigned tiles,
                                               double total) {
    turn_ = 1 - turn_;
    const unsigned member = blockIdx.x / tiles;
    const unsigned tile = blockIdx.x - member * tiles;
    double* const terms = room.terms + (2 * member + turn_) * tiles;
    if (threadIdx.x == 0) terms[tile] = total;
    grid_barrier barrier(room.arrivals + member, warp_in_block(), tile, tiles);
    barrier.arrive();
    barrier.wait();
    total = neutral_for(Kind);
    RHODES_ROLLED
    for (unsigned i = threadIdx.x; i < tiles; i += blockDim.x)
      total = folded(Kind, total, __ldcg(terms + i));
    return fold_over_block(Kind, total);
  }

  unsigned turn_ = 0;
};

}  // namespace rhodes::detail
