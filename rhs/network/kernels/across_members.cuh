// A delayed stage of a batch whose history has the members innermost. A warp takes one node of 32
// members, and so reads a link's past in one piece. Each lane first finds where one link reads, and
// the warp then goes through those links together. A few warps may share a long row.
#pragma once

#include <rhodes/core/device/warp.cuh>
#include <rhodes/rhs/network/jobs.hpp>

namespace rhodes::detail {

/// Where a link reads its source's first variable, for the first member.
template <class T>
struct alignas(16) located_link {
  index_t older;
  T weight;
  index_t newer;
  T rest;
  int source;
};

/// How the links of a warp read the past. Delays of whole steps find their values as they are.
enum class past_reading { stored, line, cubic };

/// Adds the terms of `count` links from the slot `first` on.
template <past_reading How, class Coupling, class T>
__device__ __forceinline__ void add_located(const Coupling& coupling, const history_rings<T>& past,
                                            const located_link<T>* links, int node, int first,
                                            int count, const typename Coupling::value& own,
                                            term_of<Coupling>& sum) {
  using heard = typename Coupling::heard;
  constexpr int batch = How == past_reading::cubic ? 2 : tuning::edges_in_flight;
#pragma unroll 1
  for (int done = 0; done < count; done += batch, links += batch) {
    heard others[batch];
#pragma unroll
    for (int k = 0; k < width<heard>; ++k) {
      const index_t field = past.ring(coupling.member, k * coupling.links.nodes);
      const T* const values = past.values + field;
#pragma unroll
      for (int m = 0; m < batch; ++m) {
        const located_link<T>& at = links[m];
        part(others[m], k) = How == past_reading::stored ? values[at.older]
                             : How == past_reading::line
                                 ? line_between(values[at.older], values[at.newer], at.rest)
                                 : past.cubic_between(field + at.older, field + at.newer, at.rest);
      }
    }
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      if (done + m >= count) break;
      sum += coupling.term_from(own, Coupling::shown_from(others[m]),
                                {links[m].source, node, first + done + m, links[m].weight});
    }
  }
}

/// The sum of a node's terms, in each of the warps that share its row. All the block's threads call
/// it, and a barrier must part two calls.
template <class Coupling, class T>
__device__ __forceinline__ auto terms_across_members(const Coupling& coupling,
                                                     const history_rings<T>& past, int node,
                                                     int shares,
                                                     const typename Coupling::value& own) {
  __shared__ located_link<T> located[tuning::across_members_threads];
  const adjacency<T>& links = coupling.links;
  const int members = past.slot_stride;
  const int lane = threadIdx.x % warp_lanes;
  const int warp = threadIdx.x / warp_lanes;
  const bool share_lags = __all_sync(~0U, coupling.speed == __shfl_sync(~0U, coupling.speed, 0));
  term_of<Coupling> sum{};
  const int share = (links.degree(node) + shares - 1) / shares;
  const int start = links.first_link(node) + warp % shares * share;
  const int end = ::min(start + share, links.first_link(node + 1));
  for (int first = start; first < end; first += warp_lanes) {
    const int slot = ::min(first + lane, end - 1);
    const int count = ::min(warp_lanes, end - first);
    const int source = links.sources[slot];
    const auto at = coupling.past.locate(coupling.lag_at(slot), coupling.stage);
    const index_t ring = past.ring(0, source);
    __syncwarp();
    located[threadIdx.x] = {ring + index_t{at.older} * members, links.weight(slot, node),
                            ring + index_t{at.newer} * members, at.rest, source};
    __syncwarp();
    const located_link<T>* const of_warp = located + (threadIdx.x - lane);
    if (!share_lags || !__all_sync(~0U, at.is_stored)) {
#pragma unroll 1
      for (int each = first; each < first + count; each += link_batch<T>::size)
        add_delayed_terms(coupling, link_batch<T>(links, node, each, first + count), node, own,
                          sum);
    } else if (__all_sync(~0U, at.older == at.newer)) {
      add_located<past_reading::stored>(coupling, past, of_warp, node, first, count, own, sum);
    } else if (coupling.past.is_linear()) {
      add_located<past_reading::line>(coupling, past, of_warp, node, first, count, own, sum);
    } else {
      add_located<past_reading::cubic>(coupling, past, of_warp, node, first, count, own, sum);
    }
  }
  if (shares == 1) return sum;
  store_packed(dynamic_shared<T>(), threadIdx.x, sum);
  __syncthreads();
  sum = {};
  for (int k = warp - warp % shares; k < warp - warp % shares + shares; ++k)
    sum += load_packed<term_of<Coupling>>(dynamic_shared<T>(), k * warp_lanes + lane);
  return sum;
}

template <class Coupling, class T>
__global__ void __launch_bounds__(tuning::across_members_threads, tuning::across_members_blocks)
    across_members_kernel(const __grid_constant__ stage_arguments<T> arguments) {
  await_earlier_kernels();
  const history_rings<T>& past = arguments.work.forced.past;
  const int members = past.slot_stride;
  const int groups = (members + warp_lanes - 1) / warp_lanes;
  const int warp = blockIdx.x * (blockDim.x / warp_lanes) + threadIdx.x / warp_lanes;
  const int row = warp / arguments.warps_per_row;
  const int node = ::min(row / groups, arguments.links.nodes - 1);
  const int member = row % groups * warp_lanes + threadIdx.x % warp_lanes;
  const int read_as = ::min(member, members - 1);
  held_equations<equations_of<Coupling>> equations =
      arguments.equations.template of<equations_of<Coupling>>(read_as);
  const auto coupling = coupling_for<Coupling>(arguments, read_as, equations);
  const auto own = coupling.load(node);
  const auto sum = terms_across_members(coupling, past, node, arguments.warps_per_row, own);
  if (warp % arguments.warps_per_row == 0 && row / groups == node && member == read_as &&
      !arguments.work.members.is_idle(member))
    finish_dxdt(arguments.work, coupling, node, derivative_from(coupling, node, own, sum));
}

}  // namespace rhodes::detail
