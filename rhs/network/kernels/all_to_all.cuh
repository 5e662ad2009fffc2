// A separable coupling on a complete graph, in two kernels and O(n). In the first, each block adds
// up the messages of its nodes. In the second, every block adds up those totals for itself, and
// each node takes its own message out again.
#pragma once

#include <rhodes/core/device/warp.cuh>
#include <rhodes/rhs/network/jobs.hpp>
#include <rhodes/rhs/network/sum_but_one.hpp>

namespace rhodes::detail {

template <class Coupling>
using message_total = vec<sum_but_one, width<typename Coupling::shown>>;

template <class Coupling, class T>
__device__ message_total<Coupling>* block_totals(const stage_arguments<T>& arguments) {
  return static_cast<message_total<Coupling>*>(arguments.block_totals) +
         (arguments.place + launch_member()) * arguments.totalling_blocks;
}

template <class Coupling, class T>
__global__ void __launch_bounds__(tuning::block_threads)
    total_messages_kernel(const __grid_constant__ stage_arguments<T> arguments) {
  if (arguments.work.members.is_idle()) return;
  const auto coupling = coupling_for<Coupling>(arguments);
  message_total<Coupling> total{};
  for (int node = blockIdx.x * blockDim.x + threadIdx.x; node < arguments.links.nodes;
       node += gridDim.x * blockDim.x) {
    auto sent = coupling.show(coupling.load(node), coupling.site(node));
    store_packed(arguments.messages_of(coupling.member), node, sent);
#pragma unroll
    for (int k = 0; k < width<decltype(sent)>; ++k) total[k] += sum_but_one::of(part(sent, k));
  }
  total = sum_over_block(total);
  if (threadIdx.x == 0) block_totals<Coupling>(arguments)[blockIdx.x] = total;
}

template <class Coupling, class T>
__global__ void __launch_bounds__(tuning::block_threads)
    all_to_all_kernel(const __grid_constant__ stage_arguments<T> arguments) {
  if (arguments.work.members.is_idle()) return;
  const auto coupling = coupling_for<Coupling>(arguments);
  const adjacency<T>& links = arguments.links;
  message_total<Coupling> total{};
  for (int block = threadIdx.x; block < arguments.totalling_blocks; block += blockDim.x) {
    total += block_totals<Coupling>(arguments)[block];
  }
  total = sum_over_block(total);
  for (int node = blockIdx.x * blockDim.x + threadIdx.x; node < links.nodes;
       node += gridDim.x * blockDim.x) {
    auto sent = Coupling::read(arguments.messages_of(coupling.member), 0, node);
    auto sum = sent;
#pragma unroll
    for (int k = 0; k < width<decltype(sent)>; ++k) {
      part(sum, k) = received_from_all(links, node, total[k], part(sent, k));
    }
    finish_dxdt(arguments.work, coupling, node,
                coupling.derivative(coupling.load(node), sent, sum, links.total_weight(node),
                                    coupling.site(node)));
  }
}

}  // namespace rhodes::detail
