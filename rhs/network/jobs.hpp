// Work in which a thread owns one item and needs no other thread. `run` does item i.
#pragma once

#include <rhodes/rhs/network/gather.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>

namespace rhodes::detail {

template <class Coupling>
using equations_of = stl::remove_cvref_t<decltype(Coupling::equations)>;

/// A copy for a thread to keep in registers. A large one would be made in local memory.
template <class Equations>
using held_equations =
    stl::conditional_t<sizeof(Equations) < 128, const Equations, const Equations&>;

/// `own` are the member's equations, or a copy of them.
template <class Coupling, class T>
RHODES_INLINE Coupling coupling_for(const stage_arguments<T>& arguments, index_t member,
                                    const equations_of<Coupling>& own) {
  const stage<T>& work = arguments.work;
  if constexpr (Coupling::is_delayed) {
    const double speed = arguments.delays.speed(arguments.equations.from(member).first);
    return {{{own, arguments.links, work.input_of(member), work.time.of(member), member}},
            {work.forced.past, member, work.guard.step()},
            work.number,
            arguments.delays.lengths + member * arguments.delays.member_lengths,
            speed,
            work.forced.past.steps_per_length(speed)};
  } else {
    return {{own, arguments.links, work.input_of(member), work.time.of(member), member}};
  }
}

template <class Coupling, class T>
RHODES_INLINE Coupling coupling_for(const stage_arguments<T>& arguments,
                                    index_t member = launch_member()) {
  return coupling_for<Coupling>(arguments, member,
                                arguments.equations.template of<equations_of<Coupling>>(member));
}

/// Applies a stage's sums to one site's derivative, while that is still in registers. A few
/// variables go together, since no load may pass a store.
template <int First = 0, class T, class Value>
RHODES_INLINE void finish_site(const stage<T>& work, index_t first, index_t stride, Value& dxdt,
                               index_t member = launch_member()) {
  constexpr int count = width<Value> - First < 4 ? width<Value> - First : 4;
  typename stage<T>::template operands<count> loaded;
  work.load(first + First * stride, count, loaded, stride, member);
  work.finish(first + First * stride, count, &part(dxdt, First), loaded, stride, member);
  if constexpr (First + count < width<Value>)
    finish_site<First + count>(work, first, stride, dxdt, member);
}

template <class Coupling, class T>
RHODES_INLINE void add_node_noise(const stage<T>& work, const Coupling& coupling, int node,
                                  typename Coupling::value& dxdt) {
  if (!work.forced.is_noisy()) return;
  work.add_noise(node, coupling.links.nodes,
                 coupling.amplitude(coupling.load(node), coupling.site(node)), dxdt,
                 coupling.member);
}

/// After the stage's sums.
template <class Coupling, class T>
RHODES_INLINE void record_node(const stage<T>& work, const Coupling& coupling, int node,
                               typename Coupling::value dxdt) {
  if constexpr (Coupling::is_delayed) {
    const int nodes = coupling.links.nodes;
    record_values<equations_of<Coupling>>(
        coupling.past, nodes, node, work.number, dxdt,
        load_fields<decltype(dxdt)>(work.next.out + coupling.member * work.members.size,
                                    index_t{nodes}, node));
  }
}

template <class Coupling, class T>
RHODES_INLINE void finish_dxdt(const stage<T>& work, const Coupling& coupling, int node,
                               typename Coupling::value dxdt) {
  add_node_noise(work, coupling, node, dxdt);
  finish_site(work, node, coupling.links.nodes, dxdt, coupling.member);
  record_node(work, coupling, node, dxdt);
}

template <class Coupling, class T>
RHODES_INLINE void finish_node(const stage<T>& work, const Coupling& coupling, int node,
                               const term_of<Coupling>& sum) {
  finish_dxdt(work, coupling, node, derivative_from(coupling, node, coupling.load(node), sum));
}

/// A node's whole stage.
template <class Coupling>
struct gather_job {
  template <class T>
  RHODES_INLINE static void run(const stage_arguments<T>& arguments, int node) {
    constexpr int variables = width<typename Coupling::value>;
    // More variables would have too many operands to keep in registers.
    constexpr bool early = variables <= 2;
    const index_t stride = arguments.links.nodes;
    const index_t member = launch_member();
    if (arguments.work.members.is_idle(member)) return;
    const auto coupling = coupling_for<Coupling>(arguments, member);
    const link_batch<T> head(arguments.links, node);
    const auto own = coupling.load(node);
    typename stage<T>::template operands<1> loaded[variables];
    RHODES_UNROLL
    for (int v = 0; v < variables; ++v) {
      if (early) arguments.work.load(node + v * stride, 1, loaded[v], 1, member);
    }
    auto dxdt = gather_derivative(coupling, head, node, own, arguments.shown_by(member),
                                  arguments.shown_stride);
    add_node_noise(arguments.work, coupling, node, dxdt);
    RHODES_UNROLL
    for (int v = 0; early && v < variables; ++v)
      arguments.work.finish(node + v * stride, 1, &part(dxdt, v), loaded[v], 1, member);
    if constexpr (!early) finish_site(arguments.work, node, stride, dxdt, member);
    record_node(arguments.work, coupling, node, dxdt);
  }
};

/// An item of a batch whose members lie innermost, in groups. The launch's second axis counts
/// those.
template <class T>
struct grouped_item {
  static constexpr int group = tuning::members_in_group;

  RHODES_INLINE grouped_item(const stage_arguments<T>& arguments, int item)
      : node(item / group),
        lane(item % group),
        member(launch_member() * group + lane),
        is_busy(member < arguments.work.members.count && !arguments.work.members.is_idle(member)),
        shown(arguments.messages_of(launch_member())) {}

  int node;
  int lane;
  index_t member;
  bool is_busy;
  T* shown;  ///< By the whole group.
};

template <class Coupling>
struct grouped_show_job {
  template <class T>
  RHODES_INLINE static void run(const stage_arguments<T>& arguments, int item) {
    const grouped_item<T> at(arguments, item);
    if (!at.is_busy) return;
    const auto coupling = coupling_for<Coupling>(arguments, at.member);
    store_packed(
        at.shown, item,
        Coupling::heard_from(coupling.show(coupling.load(at.node), coupling.site(at.node))));
  }
};

/// `gather_job` after that. A group reads each link once, and what its source shows in one piece.
template <class Coupling>
struct grouped_gather_job {
  template <class T>
  RHODES_INLINE static void run(const stage_arguments<T>& arguments, int item) {
    const grouped_item<T> at(arguments, item);
    if (!at.is_busy) return;
    held_equations<equations_of<Coupling>> equations =
        arguments.equations.template of<equations_of<Coupling>>(at.member);
    const auto coupling = coupling_for<Coupling>(arguments, at.member, equations);
    const auto own = coupling.load(at.node);
    const auto sum = gather_terms<true>(
        coupling, link_batch<T>(arguments.links, at.node), at.node, own, [&at](int place) {
          return Coupling::shown_from(
              load_packed<typename Coupling::heard>(at.shown, place * at.group + at.lane));
        });
    finish_dxdt(arguments.work, coupling, at.node, derivative_from(coupling, at.node, own, sum));
  }
};

/// Writes a node's message, with its parts side by side or, for a product, in columns.
template <class Coupling>
struct send_job {
  template <class T>
  RHODES_INLINE static void run(const stage_arguments<T>& arguments, int node) {
    if (arguments.work.members.is_idle()) return;
    const auto coupling = coupling_for<Coupling>(arguments);
    const auto sent = coupling.show(coupling.load(node), coupling.site(node));
    T* const messages = arguments.messages_of(coupling.member);
    if (arguments.product.column > 0)
      store_fields(messages, arguments.product.column, node, sent);
    else
      store_packed(messages, node, sent);
  }
};

/// A node's stage, from the weighted sum of its neighbours' messages.
template <class Coupling>
struct receive_job {
  template <class T>
  RHODES_INLINE static void run(const stage_arguments<T>& arguments, int node) {
    if (arguments.work.members.is_idle()) return;
    const auto coupling = coupling_for<Coupling>(arguments);
    const auto& [matrix, column] = arguments.product;
    auto sum = load_fields<term_of<Coupling>>(arguments.messages_of(coupling.member), column, node);
    RHODES_UNROLL
    for (int k = 0; k < width<decltype(sum)>; ++k)
      matrix.mend(
          part(sum, k), node,
          [sent = arguments.shown_by(coupling.member) + k * column](int j) { return sent[j]; });
    finish_node(arguments.work, coupling, node, sum);
  }
};

/// The stage of one link's own variables.
template <class Coupling>
struct edge_state_job {
  template <class T>
  RHODES_INLINE static void run(const stage_arguments<T>& arguments, int position) {
    if (arguments.work.members.is_idle()) return;
    const auto coupling = coupling_for<Coupling>(arguments);
    const auto [source, target, slot] = arguments.listed[position];
    link<T> along{source, target, slot, arguments.links.weight(slot, target)};
    const auto state = coupling.edge_state(position);
    auto other = coupling.load(source);
    if constexpr (Coupling::is_delayed) {
      other = coupling.seen(along);
      along = coupling.with_delay(along);
    }
    edge_value<stl::remove_cvref_t<decltype(coupling.equations)>, T> dxdt =
        coupling.equations.edge_derivative(coupling.load(target), other, state,
                                           coupling.site(along));
    const index_t first = coupling.first_edge_value() + position;
    // The equations' own noise is that of the nodes.
    if (Coupling::noise == noise_kind::none && arguments.work.forced.is_noisy())
      arguments.work.add_noise(first, arguments.links.links, ones_like(dxdt), dxdt);
    finish_site(arguments.work, first, arguments.links.links, dxdt);
  }
};

/// Fills in one `separation_trial`.
template <class Equations>
struct trial_job {
  template <class T>
  RHODES_INLINE static void run(const trial_arguments<T>& arguments, int i) {
    using value = node_value<Equations, T>;
    separation_trial<T>& trial = arguments.trials[i];
    const adjacency<T> no_links;
    const auto site = [&trial](int node, int degree) {
      return node_site<T>(node, degree, trial.time, {});
    };
    const coupling_base<Equations, T, T> base{*static_cast<const Equations*>(arguments.equations),
                                              no_links, nullptr, trial.time};
    const by_edge<Equations, T> whole{base};
    const separated<Equations, T> split{base};
    const link<T> along{trial.source, trial.target, 0, trial.weight};
    const auto own = load_packed<value>(arguments.states, 3 * i);

    term_of<by_edge<Equations, T>> expected{};
    term_of<separated<Equations, T>> sum{};
    trial.sent_state = true;
    for (int turn = 1; turn <= 2; ++turn) {
      auto other = load_packed<value>(arguments.states, 3 * i + turn);
      auto sent = split.show(other, site(trial.source, trial.source_degree));
      expected += whole.term(own, other, along);
      sum += split.term(own, sent, along);
      trial.sent_state = trial.sent_state && picks_from(sent, other);
    }
    const auto own_sent = split.show(own, site(trial.target, trial.target_degree));
    decltype(expected) found =
        split.input(own, own_sent, sum, 2 * trial.weight, site(trial.target, 2));
    trial.difference = trial.size = 0;
    for (int k = 0; k < width<decltype(expected)>; ++k) {
      trial.difference = max(trial.difference, abs(part(found, k) - part(expected, k)));
      trial.size = max(trial.size, abs(part(expected, k)));
    }
  }

 private:
  template <class Message, class Value>
  RHODES_INLINE static bool picks_from(Message& sent, Value& state) {
    bool all = true;
    for (int k = 0; k < width<Message>; ++k) {
      bool found = false;
      for (int v = 0; v < width<Value>; ++v) found = found || part(sent, k) == part(state, v);
      all = all && found;
    }
    return all;
  }
};

#ifdef __CUDACC__
/// Blocks to a multiprocessor, or 0 to leave that to the compiler. The past comes from far away,
/// and the rare ways of reading it would take the registers of warps that could wait for it.
template <class Job>
inline constexpr int min_blocks = 0;
template <class Coupling>
inline constexpr int min_blocks<gather_job<Coupling>> =
    Coupling::is_delayed && sizeof(typename Coupling::value) <= 16 ? 4 : 0;

template <class Job, class Arguments>
__global__ void __launch_bounds__(tuning::block_threads, min_blocks<Job>)
    job_kernel(int count, const __grid_constant__ Arguments arguments) {
  prefetch_argument(arguments);
  await_earlier_kernels();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) Job::run(arguments, i);
}

/// A block takes `run` consecutive items, so that all which share a sector of memory find it in
/// one first-level cache.
template <class Job, class Arguments>
__global__ void __launch_bounds__(tuning::run_threads, 2)
    job_run_kernel(int count, int run, const __grid_constant__ Arguments arguments) {
  const int end = min(count, static_cast<int>(blockIdx.x + 1) * run);
  for (int i = blockIdx.x * run + threadIdx.x; i < end; i += blockDim.x) Job::run(arguments, i);
}
#endif

}  // namespace rhodes::detail
