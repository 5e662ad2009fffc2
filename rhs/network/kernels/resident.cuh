// Many steps in one launch. A thread owns a node for the whole run, and keeps its state, parameters
// and first links in registers. In each stage it shows its node, and gathers what its neighbours
// show.
#pragma once

#include <rhodes/methods/member_loop.hpp>
#include <rhodes/methods/series_ahead.cuh>
#include <rhodes/rhs/network/inputs.hpp>
#include <rhodes/rhs/network/jobs.hpp>
#include <rhodes/rhs/network/kernels/across_grid.cuh>
#include <rhodes/rhs/network/reductions.hpp>

namespace rhodes::detail {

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

  RHODES_INLINE T operator()(const per_node& parameter, int node) const {
    return read(start_, parameter, node);
  }

  /// For a copy of the equations, which lies at `start`.
  // This and `fill` walk the words by recursion. With loops, the places become constants too late
  // for the compiler to keep this, and all that holds it, out of local memory.
  template <int Word = 0>
  RHODES_INLINE T read(const char* start, const per_node& parameter, int node) const {
    if constexpr (Word < words)
      return &parameter == at(start, Word) ? values_[Word] : read<Word + 1>(start, parameter, node);
    else
      return read_from_memory<T>{}(parameter, node);
  }

 private:
  template <int Word = 0>
  __device__ __forceinline__ void fill(stl::uint64_t listed, int node) {
    if constexpr (Word < words) {
      // One that is not listed holds no array, so it is safe to read as a number.
      values_[Word] = (listed >> Word & 1) != 0 ? read_from_memory<T>{}(*at(start_, Word), node)
                                                : site_values_access::number<T>(*at(start_, Word));
      fill<Word + 1>(listed, node);
    }
  }

  RHODES_INLINE static const per_node* at(const char* start, int word) {
    return reinterpret_cast<const per_node*>(start + word * word_bytes);
  }

  static constexpr int word_bytes = 8;
  static constexpr int places =
      (int{sizeof(Equations)} - int{sizeof(per_node)} + word_bytes) / word_bytes;
  static constexpr int words = alignof(Equations) < word_bytes ? 0 : places < 64 ? places : 64;

  const char* start_;
  T values_[words > 0 ? words : 1];
};

/// The same for a copy of the equations.
template <class Reader>
struct read_for_copy {
  RHODES_INLINE auto operator()(const per_node& parameter, int node) const {
    return original.read(start, parameter, node);
  }

  const Reader& original;
  const char* start;
};

/// The same with the results of reductions.
template <class Reader, class Reduced>
struct read_with_reduced {
  RHODES_INLINE auto operator()(const per_node& parameter, int node) const {
    return parameters(parameter, node);
  }

  const Reader& parameters;
  Reduced reduced;
};

/// How a thread takes part where it gathers its own node's links, or its lane's share of them.
/// Without `MayHaveMore`, `head` holds them all. That is a variable apart, which keeps this out of
/// local memory.
template <class Coupling, class Scope, bool MayHaveMore, class T>
class gathering_seat {
 public:
  __device__ __forceinline__ gathering_seat(const resident_network<T>& network,
                                            const link_batch<T>& head)
      : network_(network),
        node_(Scope::node(network)),
        degree_(MayHaveMore ? network.links.degree(node_) : head.count),
        head_(head),
        board_(network, node_) {}

  __device__ __forceinline__ int node() const { return node_; }
  __device__ __forceinline__ int degree() const { return degree_; }
  __device__ __forceinline__ bool owns() const { return Scope::owns(network_); }
  __device__ __forceinline__ static index_t member() { return Scope::member(); }
  __device__ __forceinline__ static bool leads() { return Scope::thread() == 0; }

  /// All of a member's threads call these two together.
  __device__ __forceinline__ auto terms(const Coupling& coupling,
                                        const typename Coupling::value& own,
                                        const typename Coupling::shown& shown) {
    auto sum = gather_terms<MayHaveMore, Scope::reads_quickly,
                            Scope::template polls<typename Coupling::shown>>(
        coupling, head_, node_, own, board_.show(network_, shown, owns()));
    if constexpr (MayHaveMore) {
      RHODES_ROLLED
      for (int distance = 1; distance < 1 << Scope::lane_bits(network_); distance *= 2)
        sum += shuffled(sum, [=](unsigned word) { return __shfl_xor_sync(~0U, word, distance); });
    }
    return sum;
  }
  template <class Sum>
  __device__ __forceinline__ Sum total(const Sum& sum) {
    return board_.total(network_, sum);
  }

 private:
  const resident_network<T>& network_;
  const int node_;
  const int degree_;
  const link_batch<T>& head_;
  typename Scope::template board<typename Coupling::shown, T> board_;
};

/// A thread's node, as `member_loop` wants it.
template <class Coupling, class Seat, class T>
class resident_node {
 public:
  using scalar = T;
  using value = typename Coupling::value;
  using equations_type = stl::remove_cvref_t<decltype(Coupling::equations)>;
  using reader_type = read_from_registers<equations_type, T>;
  static constexpr int events = 0;
  static constexpr bool has_criterion = false;
  static constexpr bool may_coast = true;
  static constexpr bool is_shared = true;
  static constexpr bool has_inputs = detail::has_inputs<equations_type>;

  /// The equations are a variable apart, which keeps this out of local memory.
  __device__ __forceinline__ resident_node(const resident_network<T>& network,
                                           const equations_type& equations,
                                           const reader_type& reader, const Seat& seat)
      : network_(network),
        seat_(seat),
        equations_(equations),
        reader_(reader),
        total_weight_(network.links.total_weight(seat.node())) {}

  __device__ __forceinline__ value f(const value& x, double time) {
    return f_of(equations_, reader_, x, time);
  }

  /// One of a run's fixed steps. `with_noise(dxdt, input, time, stage)` gives a stage's slope.
  template <class Noise>
  __device__ __forceinline__ value step(const subdiagonal_run<T>& run, int number, const value& x,
                                        const Noise& with_noise) {
    series_.begin_step(equations_, run.stages,
                       [&](int later, int stage) { return run.time(number + later, stage); });
    return run.step(number, x, [&](const value& input, double time, int stage) {
      if constexpr (has_shared_series<equations_type>) {
        const equations_type now = series_.at(equations_, stage);
        const read_for_copy<reader_type> reader{reader_, reinterpret_cast<const char*>(&now)};
        return with_noise(f_of(now, reader, input, time), input, time, stage);
      } else {
        return with_noise(f(input, time), input, time, stage);
      }
    });
  }

  __device__ __forceinline__ value shared_noise(const value& x, double time,
                                                const step_noise<T>& noise, index_t step,
                                                int stage) const {
    const index_t nodes = network_.links.nodes;
    return shared_noise_at(equations_, x, site(time), noise, step, stage, member(),
                           {seat_.node(), nodes, width<value> * nodes});
  }

  __device__ __forceinline__ void end_step(value& x, double time, const step_actions& actions,
                                           index_t step) const {
    const unsigned fired = end_step_at(equations_, x, site(time), actions.tests_events);
    if (fired != 0 && stores()) actions.log(step, member(), seat_.node(), fired);
  }

  __device__ __forceinline__ value amplitude(const value& x, double time) const {
    return amplitude_at<T>(equations_, x, site(time));
  }

  __device__ __forceinline__ input_window look_ahead(const value& x, const input_query& query) {
    const input_window shared = equations_.shared_inputs(query.for_all_sites());
    if constexpr (equations_type::input_sites == at_no_site) return shared;
    return total(node_inputs(equations_, network_.links, seat_.node(), x, site(0), query,
                             [](int /*slot*/) { return 0.0; }) += shared);
  }

  template <class Sum>
  __device__ __forceinline__ Sum total(const Sum& sum) {
    return seat_.total(seat_.owns() ? sum : Sum{});
  }

  __device__ __forceinline__ index_t sites() const {
    return equations_type::input_sites == at_no_site ? 1 : network_.links.nodes;
  }
  __device__ __forceinline__ int place(int k) const {
    return k * network_.links.nodes + seat_.node();
  }
  __device__ __forceinline__ bool stores() const { return seat_.owns(); }
  __device__ __forceinline__ index_t member() const { return seat_.member(); }
  __device__ __forceinline__ static bool leads() { return Seat::leads(); }
  __device__ static bool is_steady(const value& /*x*/, const value& /*dxdt*/, double /*t*/) {
    return true;
  }

 private:
  template <class Reader>
  __device__ __forceinline__ value f_of(const equations_type& equations, const Reader& parameters,
                                        const value& x, double time) {
    constexpr int reductions = count_reductions<equations_type>();
    if constexpr (reductions > 0 && reductions <= max_resident_reductions &&
                  !requires { equations_type::reduces_edge_sums; }) {
      using reader = read_with_reduced<Reader, scalar_or_vec<T, reductions>>;
      reader with_reduced{parameters, {}};
      const node_site<T, const reader&> here(seat_.node(), seat_.degree(), time, with_reduced);
      for (int pass = 0; pass < count_reduction_passes<equations_type>(); ++pass) {
        const partial_reductions<equations_type> own(equations.reduced_terms(x, here));
        with_reduced.reduced = total(own).over(network_.links.nodes).template as<T>();
      }
      return f_at(equations, x, here);
    } else {
      return f_at(equations, x,
                  node_site<T, const Reader&>(seat_.node(), seat_.degree(), time, parameters));
    }
  }

  template <class Site>
  __device__ __forceinline__ value f_at(const equations_type& equations, const value& x,
                                        const Site& here) {
    const Coupling coupling{{equations, network_.links, nullptr, here.time()}};
    const auto own = coupling.show(x, here);
    return coupling.derivative(x, own, seat_.terms(coupling, x, own), total_weight_, here);
  }

  __device__ __forceinline__ node_site<T, const reader_type&> site(double time) const {
    return {seat_.node(), seat_.degree(), time, reader_};
  }

  const resident_network<T>& network_;
  Seat seat_;
  const equations_type& equations_;
  const reader_type reader_;
  const T total_weight_;
  series_ahead<equations_type> series_;
};

/// Loads a node, takes the run's steps by `step(number, x)`, and stores it.
template <class Value, class T, class Step>
__device__ __forceinline__ void through_run(const resident_arguments<T>& arguments, index_t member,
                                            int node, bool stores, const Step& step) {
  const int nodes = arguments.network.links.nodes;
  const index_t first = member * nodes * width<Value>;
  Value x = load_fields<Value>(arguments.from + first, nodes, node);
  const int steps = arguments.subdiagonal.count();
  for (int number = 0; number < steps; ++number) {
    x = step(number, x);
    if (arguments.taps.rows != nullptr && stores) arguments.taps.after_step(number, node, x);
  }
  if (stores) store_fields(arguments.to + first, nodes, node, x);
}

/// Fixed steps of a subdiagonal tableau, which keeps only a running sum.
template <class Node, class T>
__device__ __forceinline__ void take_steps(Node node, const resident_arguments<T>& arguments) {
  using value = typename Node::value;
  through_run<value>(
      arguments, node.member(), node.place(0), node.stores(), [&](int number, const value& x) {
        return node.step(arguments.subdiagonal, number, x,
                         [](const value& dxdt, const value&, double, int) { return dxdt; });
      });
}

/// The same with noise, or with actions.
template <class Node, class T>
__device__ __forceinline__ void take_steps(Node node, const forced_arguments<T>& arguments) {
  using value = typename Node::value;
  constexpr action_traits actions =
      actions_of<typename Node::equations_type, T, value, node_site<T>>();
  // nvcc cannot read a constant struct from within a lambda.
  constexpr bool shares_noise = actions.shares_noise;
  constexpr bool acts = actions.any();
  const step_forces<T>& forced = arguments.forced;
  const bool is_noisy = !acts || forced.is_noisy();
  held_noise<value, T> noise(forced.noise, node.member(), node.place(0),
                             arguments.network.links.nodes);
  through_run<value>(
      arguments, node.member(), node.place(0), node.stores(), [&](int number, const value& x) {
        const index_t step = arguments.subdiagonal.steps.first + number;
        if (is_noisy) noise.draw(step);
        value next = node.step(arguments.subdiagonal, number, x,
                               [&](value dxdt, const value& input, double time, int stage) {
                                 if (!is_noisy) return dxdt;
                                 if constexpr (shares_noise)
                                   dxdt +=
                                       node.shared_noise(input, time, forced.noise, step, stage);
                                 return noise.added_to(dxdt, node.amplitude(input, time), stage);
                               });
        if constexpr (acts)
          node.end_step(next, arguments.subdiagonal.steps.grid.at(step, 1), forced.actions, step);
        return next;
      });
}

/// Any method that interpolates, with each member's own steps. The derivatives are in local memory,
/// which leaves one copy of f to compile.
template <class Node, class T>
__device__ __forceinline__ void take_steps(Node node,
                                           const resident_member_arguments<T>& arguments) {
  member_loop<Node, runge_kutta_stepper<Node, 0, false>>::run(node, arguments.method, arguments.run,
                                                              node.member());
}

template <class Scope, class T>
__device__ __forceinline__ link_batch<T> share_of_links(const resident_network<T>& network) {
  const int node = Scope::node(network);
  const int bits = Scope::lane_bits(network);
  const int last = network.links.first_link(node + 1);
  const int share = (network.links.degree(node) + (1 << bits) - 1) >> bits;
  const int first = network.links.first_link(node) + (threadIdx.x & ((1 << bits) - 1)) * share;
  return {network.links, node, ::min(first, last), ::min(first + share, last)};
}

template <class Coupling, class Scope, class Arguments>
__global__ void __launch_bounds__(max_resident_threads)
    resident_kernel(const __grid_constant__ Arguments arguments) {
  using equations_type = equations_of<Coupling>;
  const auto& network = arguments.network;
  using T = stl::remove_cvref_t<decltype(*network.exchange)>;
  held_equations<equations_type> equations =
      network.equations.template of<equations_type>(Scope::member());
  const read_from_registers<equations_type, T> reader(equations, network.per_node_words,
                                                      Scope::node(network));
  const link_batch head = share_of_links<Scope>(network);
  const auto take_seat = [&](auto may_have_more) {
    using seat = gathering_seat<Coupling, Scope, decltype(may_have_more)::value, T>;
    take_steps(resident_node<Coupling, seat, T>(network, equations, reader, {network, head}),
               arguments);
  };
  // The loop over further links takes registers that a graph of low degree can use better.
  if constexpr (stl::is_same_v<Arguments, resident_arguments<T>>) {
    if (network.links.max_degree <= link_batch<T>::size) return take_seat(stl::false_type());
  }
  take_seat(stl::true_type());
}

}  // namespace rhodes::detail
