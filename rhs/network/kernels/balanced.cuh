// A fused stage for any degrees. A block owns a tile of consecutive links, and each thread computes
// as many terms as the next, whichever rows they belong to. A few lanes then add up each row from
// shared memory. A long row is cut into parts, and the block that finishes last adds those up in
// their own order, so the bits never depend on which block that was.
#pragma once

#include <rhodes/core/device/warp.cuh>
#include <rhodes/rhs/network/jobs.hpp>

namespace rhodes::detail {

/// Leaves a term for each link in `terms`; or, for a tile of one node, a sum for each thread.
template <class Coupling, class T>
__device__ __forceinline__ void compute_terms(const stage_arguments<T>& arguments,
                                              const Coupling& coupling, const link_tile& tile,
                                              term_of<Coupling>* terms) {
  constexpr int batch = tuning::edges_in_flight;
  const adjacency<T>& links = arguments.links;
  const bool one_node = tile.nodes == 1;
  const int end = tile.first_slot + tile.links;
  term_of<Coupling> sum{};
  for (int first = tile.first_slot + threadIdx.x; first < end; first += links_per_tile) {
    link<T> along[batch];
    int places[batch];
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      // Past the end a thread reads its first link again, which keeps the loads free of branches.
      const int wanted = first + m * tuning::block_threads;
      const int slot = wanted < end ? wanted : first;
      const int target = tile.first_node + (one_node ? 0 : arguments.tiled.rows[slot]);
      places[m] = load_once(links.places + slot);
      along[m] = {links.sources[slot], target, slot, links.weight(slot, target)};
    }
    typename Coupling::shown others[batch];
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      others[m] =
          Coupling::read(arguments.shown_by(coupling.member), arguments.shown_stride, places[m]);
    }
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      const int slot = first + m * tuning::block_threads;
      if (slot >= end) break;
      const auto term = coupling.term(coupling.load(along[m].target), others[m], along[m]);
      if (one_node)
        sum += term;
      else
        terms[slot - tile.first_slot] = term;
    }
  }
  if (one_node) terms[threadIdx.x] = sum;
}

/// Hands in one part of a row, from the first lane. In the warp that hands in the last, it returns
/// true and leaves the row's sum there.
template <class Term, class T>
__device__ __forceinline__ bool join_parts(const tiled_links<T>& tiled, const link_tile& tile,
                                           Term& sum) {
  const index_t first = launch_member() * tiled.parts + blockIdx.x - tile.part;
  T* const sums = tiled.part_sums + first * width<Term>;
  unsigned before = 0;
  if (threadIdx.x == 0) {
    store_fields(sums, tile.parts, tile.part, sum);
    __threadfence();
    before = atomicInc(tiled.finished_parts + first, tile.parts - 1);  // The last one leaves 0.
  }
  if (__shfl_sync(~0U, before, 0) != tile.parts - 1) return false;
  __threadfence();
  sum = {};
  for (int p = threadIdx.x; p < tile.parts; p += warp_lanes) {
    sum += load_fields<Term>(static_cast<const volatile T*>(sums), tile.parts, p);
  }
  sum = sum_over_lanes(sum);
  return true;
}

/// With one variable it waits for memory, and gains more from warps than from registers.
template <class Coupling>
inline constexpr int min_balanced_blocks =
    width<typename Coupling::value> == 1 && !Coupling::is_delayed ? 5 : 0;

template <class Coupling, class T>
__global__ void __launch_bounds__(tuning::block_threads, min_balanced_blocks<Coupling>)
    balanced_kernel(const __grid_constant__ stage_arguments<T> arguments) {
  using term = term_of<Coupling>;
  prefetch_argument(arguments);
  await_earlier_kernels();
  if (arguments.work.members.is_idle()) return;
  const auto coupling = coupling_for<Coupling>(arguments);
  const link_tile tile = arguments.tiled.tiles[blockIdx.x];
  const int lane_bits = __ffs(tile.lanes) - 1;
  const int row = threadIdx.x >> lane_bits;
  const int lane = threadIdx.x & (tile.lanes - 1);
  const int node = tile.first_node + row;
  int first = 0;
  int count = 0;
  if (row < tile.nodes) {
    first = tile.nodes == 1 ? 0 : arguments.links.first_link(node) - tile.first_slot;
    count = tile.nodes == 1 ? tuning::block_threads : arguments.links.degree(node);
  }

  term* const terms = dynamic_shared<term>();
  compute_terms(arguments, coupling, tile, terms);
  __syncthreads();
  if (threadIdx.x / warp_lanes * warp_lanes >= tile.nodes * tile.lanes) return;

  term sum{};
  for (int k = lane; k < count; k += tile.lanes) sum += terms[first + k];
  sum = sum_over_lanes(sum, tile.lanes);
  if (tile.parts > 1 && !join_parts(arguments.tiled, tile, sum)) return;
  if (lane == 0 && row < tile.nodes) finish_node(arguments.work, coupling, node, sum);
}

}  // namespace rhodes::detail
