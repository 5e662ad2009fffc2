// A fused stage over all pairs of nodes, with no list of links. A block owns a few rows, and walks
// along them a tile at a time: a thread reads one source, and uses it for every row. Each of the
// first warps then finishes one row.
#pragma once

#include <rhodes/core/device/warp.cuh>
#include <rhodes/rhs/network/jobs.hpp>

namespace rhodes::detail {

/// NaN if there is no such edge.
template <class T>
__device__ __forceinline__ T pair_weight(const stage_arguments<T>& arguments, int source,
                                         int target, T of_row) {
  const adjacency<T>& links = arguments.links;
  if (arguments.dense.matrix != nullptr) {
    return arguments.dense.matrix[index_t{target} * links.nodes + source];
  }
  return source != target || links.has_diagonal() ? of_row : T(no_number);
}

template <class Coupling, class T>
__global__ void __launch_bounds__(tuning::block_threads)
    pairwise_kernel(const __grid_constant__ stage_arguments<T> arguments) {
  using term = term_of<Coupling>;
  constexpr int rows = tuning::pairwise_rows;
  constexpr int warps = tuning::block_threads / warp_lanes;
  static_assert(rows <= warps);
  prefetch_argument(arguments);
  await_earlier_kernels();
  if (arguments.work.members.is_idle()) return;
  const auto coupling = coupling_for<Coupling>(arguments);
  const int nodes = arguments.links.nodes;
  const int first_row = arguments.dense.first_row + blockIdx.x * rows;
  const auto read = [&](int source) {
    return Coupling::read(arguments.shown_by(coupling.member), arguments.shown_stride, source);
  };

  int targets[rows];
  typename Coupling::value own[rows];
  T row_weights[rows];
  term sums[rows] = {};
#pragma unroll
  for (int r = 0; r < rows; ++r) {
    targets[r] = min(first_row + r, nodes - 1);
    own[r] = coupling.load(targets[r]);
    row_weights[r] = arguments.links.weight(0, targets[r]);
  }
  for (int source = threadIdx.x; source < nodes; source += tuning::block_threads) {
    T weights[rows];
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      weights[r] = pair_weight(arguments, source, targets[r], row_weights[r]);
    }
    const auto other = read(source);
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (is_nan(weights[r])) continue;
      sums[r] += coupling.term(own[r], other, {source, targets[r], 0, weights[r]});
    }
  }

  const int warp = threadIdx.x / warp_lanes;
  const int lane = threadIdx.x % warp_lanes;
  term* const of_warps = dynamic_shared<term>();
#pragma unroll
  for (int r = 0; r < rows; ++r) {
    const term sum = sum_over_lanes(sums[r]);
    if (lane == 0) of_warps[r * warps + warp] = sum;
  }
  __syncthreads();

  const int node = first_row + warp;
  if (warp >= rows || node >= nodes) return;
  term sum = lane < warps ? of_warps[warp * warps + lane] : term{};
  if (const adjacency<T>& repeats = arguments.dense.repeats; repeats.nodes > 0) {
    const int end = repeats.first_link(node + 1);
    for (int slot = repeats.first_link(node) + lane; slot < end; slot += warp_lanes) {
      const int source = repeats.sources[slot];
      sum += coupling.term(coupling.load(node), read(source),
                           {source, node, 0, repeats.weight(slot, node)});
    }
  }
  sum = sum_over_lanes(sum);
  if (lane == 0) finish_node(arguments.work, coupling, node, sum);
}

}  // namespace rhodes::detail
