// Many steps in one launch. A thread owns a node for the whole run, and keeps its state, parameters
// and first links in registers. In each stage it publishes what it shows, waits at one barrier, and
// gathers. Stages alternate between two copies of the published values, so a thread that runs ahead
// cannot overwrite what a slower one is still reading. Sums alternate in the same way.
#pragma once

#include <rhodes/core/warp.cuh>
#include <rhodes/methods/member_loop.hpp>
#include <rhodes/rhs/network/gather.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>

#include <cooperative_groups.h>

namespace rhodes::detail {

/// The network fits one block, and is published in shared memory.
struct within_block {
  static constexpr bool reads_quickly = true;

  template <class T>
  __device__ static T* published(T* /*exchange*/) {
    // The shuffle hides the address from the compiler, which would work it out again in each stage.
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(dynamic_shared<T>()));
    return static_cast<T*>(__cvta_shared_to_generic(__shfl_sync(~0U, address, 0)));
  }
  __device__ static void barrier() { __syncthreads(); }
  __device__ static int thread() { return threadIdx.x; }
  __device__ static index_t member() { return blockIdx.x; }

  __device__ static double total(double sum, int turn, double* /*block_sums*/) {
    __shared__ double of_warps[2][warp_lanes];
    const unsigned lane = threadIdx.x % warp_lanes;
    sum = sum_over_lanes(sum);
    if (lane == 0) of_warps[turn][threadIdx.x / warp_lanes] = sum;
    __syncthreads();
    return __shfl_sync(
        ~0U, sum_over_lanes(lane < blockDim.x / warp_lanes ? of_warps[turn][lane] : 0.0), 0);
  }
};

/// The network is spread over the card, and is published in the second-level cache.
struct across_grid {
  static constexpr bool reads_quickly = false;

  template <class T>
  __device__ static T* published(T* exchange) {
    return exchange;
  }
  __device__ static void barrier() { cooperative_groups::this_grid().sync(); }
  __device__ static int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
  __device__ static index_t member() { return 0; }

  __device__ static double total(double sum, int turn, double* block_sums) {
    double* const sums = block_sums + turn * gridDim.x;
    sum = within_block::total(sum, turn, nullptr);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
    barrier();
    sum = 0;
    for (unsigned block = threadIdx.x % warp_lanes; block < gridDim.x; block += warp_lanes)
      sum += sums[block];
    return __shfl_sync(~0U, sum_over_lanes(sum), 0);
  }
};

/// One node's `per_node` values, read once: the compiler will not move a load past a barrier. A
/// parameter is known by its place in the equations. That is a constant once all is inlined, so
/// the values in use become registers and the others vanish.
template <class Equations, class T>
class read_from_registers {
 public:
  __device__ __forceinline__ read_from_registers(const Equations& equations, stl::uint64_t listed,
                                                 int node)
      : start_(reinterpret_cast<const char*>(&equations)) {
    fill(listed, node);
  }

  // Both walk the words by recursion. With loops, the places become constants too late for the
  // compiler to keep this, and all that holds it, out of local memory.
  template <int Word = 0>
  RHODES_INLINE T operator()(const per_node& parameter, int node) const {
    if constexpr (Word < words)
      return &parameter == at(Word) ? values_[Word] : operator()<Word + 1>(parameter, node);
    else
      return read_from_memory<T>{}(parameter, node);
  }

 private:
  template <int Word = 0>
  __device__ __forceinline__ void fill(stl::uint64_t listed, int node) {
    if constexpr (Word < words) {
      // One that is not listed holds no array, so it is safe to read as a number.
      values_[Word] = (listed >> Word & 1) != 0 ? read_from_memory<T>{}(*at(Word), node)
                                                : site_values_access::number<T>(*at(Word));
      fill<Word + 1>(listed, node);
    }
  }

  RHODES_INLINE const per_node* at(int word) const {
    return reinterpret_cast<const per_node*>(start_ + word * word_bytes);
  }

  static constexpr int word_bytes = 8;
  static constexpr int places =
      (int{sizeof(Equations)} - int{sizeof(per_node)} + word_bytes) / word_bytes;
  static constexpr int words = alignof(Equations) < word_bytes ? 0 : places < 64 ? places : 64;

  const char* start_;
  T values_[words > 0 ? words : 1];
};

/// Spare threads repeat the last node and store nothing, which keeps the loop free of branches.
template <class Scope, class T>
__device__ __forceinline__ int node_of_thread(const resident_network<T>& network) {
  return Scope::thread() < network.links.nodes ? Scope::thread() : network.links.nodes - 1;
}

/// A thread's node, as `member_loop` wants it.
template <class Coupling, class Scope, bool MayHaveMore, class T>
class resident_node {
 public:
  using scalar = T;
  using value = typename Coupling::value;
  using equations_type = stl::remove_cvref_t<decltype(Coupling::equations)>;
  using reader_type = read_from_registers<equations_type, T>;
  static constexpr int events = 0;
  static constexpr bool has_criterion = false;

  /// The equations and the links are variables apart, which keeps this out of local memory.
  __device__ __forceinline__ resident_node(const resident_network<T>& network,
                                           const equations_type& equations,
                                           const reader_type& reader, const link_batch<T>& head)
      : network_(network),
        owner_(Scope::thread() < network.links.nodes),
        node_(node_of_thread<Scope>(network)),
        home_(network.homes != nullptr ? network.homes[node_] : node_),
        equations_(equations),
        reader_(reader),
        head_(head),
        total_weight_(network.links.total_weight(node_)),
        published_(Scope::published(network.exchange)) {}

  __device__ __forceinline__ value f(const value& x, double time) {
    using shown = typename Coupling::shown;
    const Coupling coupling{{equations_, network_.links, nullptr, time}};
    const node_site<T, const reader_type&> site(node_, head_.count, time, reader_);
    const shown own = coupling.show(x, site);
    // A shared address takes one instruction from a common base, and a global one from an index.
    const int shift = Scope::reads_quickly ? 0 : half_;
    T* const base = published_ + (half_ - shift) * width<shown>;
    if (owner_) store_packed(base, shift + home_, own);
    Scope::barrier();
    const auto terms = gather_terms<MayHaveMore, Scope::reads_quickly>(
        coupling, head_, node_, x,
        [base, shift](int place) { return load_packed<shown>(base, shift + place); });
    half_ = network_.links.nodes - half_;
    return coupling.derivative(x, own, terms, total_weight_, site);
  }

  __device__ __forceinline__ value amplitude(const value& x, double time) const {
    return amplitude_at<T>(equations_, x,
                           node_site<T, const reader_type&>(node_, head_.count, time, reader_));
  }

  __device__ __forceinline__ double total(double sum) {
    turn_ = 1 - turn_;
    return Scope::total(owner_ ? sum : 0, turn_, network_.block_sums);
  }

  __device__ __forceinline__ int place(int k) const { return k * network_.links.nodes + node_; }
  __device__ __forceinline__ bool stores() const { return owner_; }
  __device__ __forceinline__ static bool leads() { return Scope::thread() == 0; }
  __device__ static bool is_steady(const value& /*x*/, const value& /*slope*/, double /*t*/) {
    return true;
  }

 private:
  const resident_network<T>& network_;
  const bool owner_;
  const int node_;
  const int home_;
  const equations_type& equations_;
  const reader_type reader_;
  const link_batch<T>& head_;
  const T total_weight_;
  T* const published_;
  int half_ = 0;
  int turn_ = 0;
};

/// Loads a node, takes the run's steps by `step(number, x)`, and stores it.
template <class Scope, class Value, class T, class Step>
__device__ __forceinline__ void through_run(const resident_arguments<T>& arguments, int node,
                                            bool stores, const Step& step) {
  const int nodes = arguments.network.links.nodes;
  const index_t first = Scope::member() * nodes * width<Value>;
  Value x = load_fields<Value>(arguments.from + first, nodes, node);
  const int steps = arguments.chain.count();
  for (int number = 0; number < steps; ++number) x = step(number, x);
  if (stores) store_fields(arguments.to + first, nodes, node, x);
}

template <class Scope, class Node, class T>
__device__ __forceinline__ void take_resident_steps(Node node,
                                                    const resident_arguments<T>& arguments) {
  using value = typename Node::value;
  through_run<Scope, value>(
      arguments, node.place(0), node.stores(), [&](int number, const value& x) {
        return arguments.chain.step(
            number, x, [&](const value& input, double time, int) { return node.f(input, time); });
      });
}

/// Fixed steps of a chain method, which keeps only a running sum.
template <class Coupling, class Scope, class T>
__device__ __forceinline__ void take_steps(const auto& equations, const auto& reader,
                                           const link_batch<T>& head,
                                           const resident_arguments<T>& arguments) {
  const resident_network<T>& network = arguments.network;
  // The loop over further links takes registers that a graph of low degree can use better.
  if (network.links.max_degree <= link_batch<T>::size)
    take_resident_steps<Scope>(
        resident_node<Coupling, Scope, false, T>(network, equations, reader, head), arguments);
  else
    take_resident_steps<Scope>(
        resident_node<Coupling, Scope, true, T>(network, equations, reader, head), arguments);
}

/// The same with noise.
template <class Coupling, class Scope, class T>
__device__ __forceinline__ void take_steps(const auto& equations, const auto& reader,
                                           const link_batch<T>& head,
                                           const forced_arguments<T>& arguments) {
  using value = typename Coupling::value;
  resident_node<Coupling, Scope, true, T> node(arguments.network, equations, reader, head);
  held_noise<value, T> noise(arguments.forced.noise, Scope::member(), node.place(0),
                             arguments.network.links.nodes);
  through_run<Scope, value>(
      arguments, node.place(0), node.stores(), [&](int number, const value& x) {
        noise.draw(arguments.chain.steps.first + number);
        return arguments.chain.step(number, x, [&](const value& input, double time, int stage) {
          return noise.added_to(node.f(input, time), node.amplitude(input, time), stage);
        });
      });
}

/// Any method that interpolates, with each member's own steps. The slopes are in local memory,
/// which leaves one copy of f to compile.
template <class Coupling, class Scope, class T>
__device__ __forceinline__ void take_steps(const auto& equations, const auto& reader,
                                           const link_batch<T>& head,
                                           const resident_member_arguments<T>& arguments) {
  using problem = resident_node<Coupling, Scope, true, T>;
  problem node(arguments.network, equations, reader, head);
  member_loop<problem, runge_kutta_stepper<problem, 0, false>>::run(node, arguments.method,
                                                                    arguments.run, Scope::member());
}

/// A large copy would be made in local memory, by every thread.
template <class Equations>
using held_equations =
    stl::conditional_t<sizeof(Equations) < 128, const Equations, const Equations&>;

template <class Coupling, class Scope, class Arguments>
__global__ void __launch_bounds__(most_resident_threads)
    resident_kernel(const __grid_constant__ Arguments arguments) {
  using equations_type = stl::remove_cvref_t<decltype(Coupling::equations)>;
  const auto& network = arguments.network;
  held_equations<equations_type> equations =
      network.equations.template of<equations_type>(Scope::member());
  const read_from_registers<equations_type, stl::remove_cvref_t<decltype(*network.exchange)>>
      reader(equations, network.per_node_words, node_of_thread<Scope>(network));
  const link_batch head(network.links, node_of_thread<Scope>(network));
  take_steps<Coupling, Scope>(equations, reader, head, arguments);
}

}  // namespace rhodes::detail
