// Fixed steps of a member that has more nodes than its block has threads. A thread keeps the input
// and the running sum of a few nodes in registers. The step's start is read from the result's
// memory, and links and parameters through the caches.
#pragma once

#include <rhodes/rhs/network/jobs.hpp>

namespace rhodes::detail {

template <class Coupling, class T>
__device__ __forceinline__ auto derivative_in_block(const Coupling& coupling, int node,
                                                    const typename Coupling::value& own,
                                                    const T* shown) {
  using shown_type = typename Coupling::shown;
  const adjacency<T>& links = coupling.links;
  term_of<Coupling> sum{};
  constexpr int batch = tuning::edges_in_flight;
  const bool by_link = links.weights != nullptr && !links.weights_by_row;
  const T of_row = links.weights_by_row ? links.weights[node] : links.common_weight;
  const int end = links.first_link(node + 1);
#pragma unroll 1
  for (int slot = links.first_link(node); slot < end; slot += batch) {
    int sources[batch];
    T weights[batch];
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      sources[m] = slot + m < end ? __ldg(links.sources + slot + m) : 0;
      weights[m] = by_link && slot + m < end ? __ldg(links.weights + slot + m) : of_row;
    }
#pragma unroll
    for (int m = 0; m < batch; ++m) {
      if (slot + m >= end) continue;
      sum += coupling.term(own, load_packed<shown_type>(shown, sources[m]),
                           {sources[m], node, slot + m, weights[m]});
    }
  }
  return coupling.derivative(own, load_packed<shown_type>(shown, node), sum,
                             links.total_weight(node), coupling.site(node));
}

template <class Coupling, class T>
__global__ void __launch_bounds__(several_nodes_shape(sizeof(typename Coupling::value)).threads)
    several_nodes_kernel(const __grid_constant__ resident_arguments<T> arguments) {
  using equations_type = equations_of<Coupling>;
  using value = typename Coupling::value;
  constexpr int threads = several_nodes_shape(sizeof(value)).threads;
  constexpr int held = several_nodes_shape(sizeof(value)).nodes_each;
  const subdiagonal_run<T>& run = arguments.subdiagonal;
  const adjacency<T>& links = arguments.network.links;
  held_equations<equations_type> equations =
      arguments.network.equations.template of<equations_type>(blockIdx.x);
  const index_t first = index_t{blockIdx.x} * links.nodes * width<value>;
  T* const x = arguments.to + first;
  T* const shown = dynamic_shared<T>();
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
        store_packed(shown, node, coupling.show(input, coupling.site(node)));
      });
      __syncthreads();
      for_own([&](int node, value& input, value& sum) {
        const value start = load_fields<value>(x, links.nodes, node);
        const value found = derivative_in_block(coupling, node, input, shown);
        sum += run.links[s].to_sum * found;
        input = start + run.links[s].to_next * found;
        if (s + 1 < run.stages) return;
        input = start + sum;
        sum = {};
        store_fields(x, links.nodes, node, input);
      });
    }
  }
}

}  // namespace rhodes::detail
