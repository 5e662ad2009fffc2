// Fixed steps of a member that has more nodes than its block has threads. A thread keeps the input
// and the running sum of a few nodes in registers. The step's start lies in shared memory if there
// is room, and else in the result. Links and parameters are read through the caches.
#pragma once

#include <rhodes/rhs/network/jobs.hpp>

namespace rhodes::detail {

template <class Coupling, class T>
__device__ __forceinline__ auto derivative_in_block(const Coupling& coupling, int node,
                                                    const typename Coupling::value& own,
                                                    const T* shown, link_head head) {
  using heard = typename Coupling::heard;
  const adjacency<T>& links = coupling.links;
  term_of<Coupling> sum{};
  const auto add = [&](int source, int k, T weight) {
    sum += coupling.term(own, Coupling::shown_from(load_packed<heard>(shown, source)),
                         {source, node, links.first_link(node) + k, weight});
  };
  T weights[link_head::size];
#pragma unroll
  for (T& each : weights) each = links.common_weight;
  if (links.weights != nullptr) {
    const int first = links.weights_by_row ? node : links.first_link(node);
#pragma unroll
    for (int k = 0; k < link_head::size; ++k) {
      if (head.sources[k] != link_head::none)
        weights[k] = __ldg(links.weights + first + (links.weights_by_row ? 0 : k));
    }
  }
#pragma unroll
  for (int k = 0; k < link_head::size; ++k) {
    if (head.sources[k] != link_head::none) add(head.sources[k], k, weights[k]);
  }
  if (head.sources[link_head::size - 1] != link_head::none) {
    const int first = links.first_link(node);
    const int degree = links.degree(node);
#pragma unroll 1
    for (int k = link_head::size; k < degree; ++k)
      add(__ldg(links.sources + first + k), k, links.weight(first + k, node));
  }
  // Equations that ask only whether there are links then need no offsets.
  const int degree = head.sources[0] == link_head::none ? 0 : ::max(links.degree(node), 1);
  return coupling.derivative(own, Coupling::shown_from(load_packed<heard>(shown, node)), sum,
                             links.total_weight(node),
                             node_site<T>(node, degree, coupling.time, {}));
}

template <class Coupling, class T, bool IsWide = false>
__global__ void __launch_bounds__(
    several_nodes_shape(sizeof(typename Coupling::value), IsWide).threads)
    several_nodes_kernel(const __grid_constant__ several_nodes_arguments<T> arguments) {
  using equations_type = equations_of<Coupling>;
  using value = typename Coupling::value;
  constexpr int threads = several_nodes_shape(sizeof(value), IsWide).threads;
  constexpr int held = several_nodes_shape(sizeof(value), IsWide).nodes_each;
  const subdiagonal_run<T>& run = arguments.subdiagonal;
  const adjacency<T>& links = arguments.network.links;
  held_equations<equations_type> equations =
      arguments.network.equations.template of<equations_type>(blockIdx.x);
  const index_t first = index_t{blockIdx.x} * links.nodes * width<value>;
  T* const shown = dynamic_shared<T>();
  T* const x = arguments.has_room_for_start ? shown + links.nodes * width<typename Coupling::heard>
                                            : arguments.to + first;
  const auto* const heads = reinterpret_cast<const unsigned long long*>(arguments.heads);
  value inputs[held];
  value sums[held] = {};
  const auto for_own = [&](const auto& work) {
#pragma unroll
    for (int k = 0; k < held; ++k) {
      const int node = k * threads + threadIdx.x;
      if (node < links.nodes) work(node, inputs[k], sums[k]);
    }
  };

  for_own([&](int node, value& input, value& /*sum*/) {
    input = load_fields<value>(arguments.from + first, links.nodes, node);
    store_fields(x, links.nodes, node, input);
  });
  for (int number = 0; number < run.count(); ++number) {
#pragma unroll 1
    for (int s = 0; s < run.stages; ++s) {
      const Coupling coupling{{equations, links, nullptr, run.time(number, s)}};
      __syncthreads();
      for_own([&](int node, const value& input, const value& /*sum*/) {
        store_packed(shown, node, Coupling::heard_from(coupling.show(input, coupling.site(node))));
      });
      __syncthreads();
      for_own([&](int node, value& input, value& sum) {
        const value start = load_fields<value>(x, links.nodes, node);
        const value found = derivative_in_block(coupling, node, input, shown,
                                                __builtin_bit_cast(link_head, __ldg(heads + node)));
        sum += run.links[s].to_sum * found;
        input = start + run.links[s].to_next * found;
        if (s + 1 < run.stages) return;
        input = start + sum;
        sum = {};
        store_fields(x, links.nodes, node, input);
      });
    }
  }
  for_own([&](int node, const value& input, const value& /*sum*/) {
    store_fields(arguments.to + first, links.nodes, node, input);
  });
}

}  // namespace rhodes::detail
