// A delayed stage of a batch whose history has the members innermost. A warp takes one node of 32
// members, and so reads a link's past in one piece. Each lane first finds where one link reads, and
// the warp then goes through those links together.
#pragma once

#include <rhodes/core/device/warp.cuh>
#include <rhodes/rhs/network/jobs.hpp>

namespace rhodes::detail {

/// What one lane knows of its link. The point's slots count from the first node's ring.
template <class T>
struct located_link {
  int source;
  T weight;
  typename history_cursor<T>::point at;
};

/// Adds the terms of `count` links from the slot `first` on, whose past is stored.
template <bool IsLinear, class Coupling, class T>
__device__ __forceinline__ void add_located(const Coupling& coupling, const located_link<T>& mine,
                                            int node, int first, int count,
                                            const typename Coupling::value& own,
                                            term_of<Coupling>& sum) {
  using value = typename Coupling::value;
  constexpr int batch = IsLinear ? 2 * tuning::edges_in_flight : tuning::edges_in_flight;
#pragma unroll 1
  for (int done = 0; done < count; done += batch) {
    value others[batch];
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      const typename history_cursor<T>::point at{__shfl_sync(~0U, mine.at.older, done + m),
                                                 __shfl_sync(~0U, mine.at.newer, done + m),
                                                 __shfl_sync(~0U, mine.at.rest, done + m), true};
#pragma unroll
      for (int k = 0; k < width<value>; ++k) {
        const int field = k * coupling.links.nodes;
        part(others[m], k) =
            IsLinear ? coupling.past.line_at(field, at) : coupling.past.cubic_at(field, at);
      }
    }
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      if (done + m >= count) break;
      sum += coupling.term_from(own, others[m],
                                {__shfl_sync(~0U, mine.source, done + m), node, first + done + m,
                                 __shfl_sync(~0U, mine.weight, done + m)});
    }
  }
}

template <class Coupling, class T>
__global__ void __launch_bounds__(tuning::across_members_threads, 6)
    across_members_kernel(const __grid_constant__ stage_arguments<T> arguments) {
  await_earlier_kernels();
  const adjacency<T>& links = arguments.links;
  const int members = arguments.work.forced.past.slot_stride;
  const int groups = (members + warp_lanes - 1) / warp_lanes;
  const int lane = threadIdx.x % warp_lanes;
  const int warp = blockIdx.x * (blockDim.x / warp_lanes) + threadIdx.x / warp_lanes;
  const int node = warp / groups;
  const int member = warp % groups * warp_lanes + lane;
  if (node >= links.nodes) return;
  const int read_as = ::min(member, members - 1);
  held_equations<equations_of<Coupling>> equations =
      arguments.equations.template of<equations_of<Coupling>>(read_as);
  const auto coupling = coupling_for<Coupling>(arguments, read_as, equations);
  const auto own = coupling.load(node);
  const bool share_lags = __all_sync(~0U, coupling.speed == __shfl_sync(~0U, coupling.speed, 0));
  const auto pitch = static_cast<int>(arguments.work.forced.past.pitch());

  term_of<Coupling> sum{};
  const int end = links.first_link(node + 1);
  for (int first = links.first_link(node); first < end; first += warp_lanes) {
    const int slot = ::min(first + lane, end - 1);
    const int count = ::min(warp_lanes, end - first);
    located_link<T> mine{links.sources[slot], links.weight(slot, node),
                         coupling.past.locate(coupling.lag_at(slot), coupling.stage)};
    mine.at.older += mine.source * pitch;
    mine.at.newer += mine.source * pitch;
    if (!share_lags || !__all_sync(~0U, mine.at.is_stored)) {
#pragma unroll 1
      for (int each = first; each < first + count; each += link_batch<T>::size)
        add_delayed_terms(coupling, link_batch<T>(links, node, each, first + count), node, own,
                          sum);
    } else if (coupling.past.is_linear()) {
      add_located<true>(coupling, mine, node, first, count, own, sum);
    } else {
      add_located<false>(coupling, mine, node, first, count, own, sum);
    }
  }
  if (member < members && !arguments.work.members.is_idle(member))
    finish_dxdt(arguments.work, coupling, node, derivative_from(coupling, node, own, sum));
}

}  // namespace rhodes::detail
