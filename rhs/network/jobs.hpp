// Work in which a thread owns one item and needs no other thread. `run` does item i.
#pragma once

#include <rhodes/rhs/network/gather.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>

namespace rhodes::detail {

template <class Coupling, class T>
RHODES_INLINE Coupling coupling_for(const stage_arguments<T>& arguments,
                                    index_t member = launch_member()) {
  const stage<T>& work = arguments.work;
  const auto& own =
      arguments.equations.template of<stl::remove_cvref_t<decltype(Coupling::equations)>>(member);
  if constexpr (Coupling::is_delayed) {
    const double speed = arguments.delays.speed(&own);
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

/// Applies a stage's sums to one site's derivative, while that is still in registers.
template <class T, class Value>
RHODES_INLINE void finish_site(const stage<T>& work, index_t first, index_t stride, Value dxdt) {
  RHODES_UNROLL
  for (int k = 0; k < width<Value>; ++k) {
    work.template finish<1>(first + k * stride, 1, &part(dxdt, k));
  }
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
    RHODES_UNROLL
    for (int k = 0; k < width<decltype(dxdt)>; ++k) {
      const int value = k * coupling.links.nodes + node;
      coupling.past.record(value, work.number, part(dxdt, k),
                           work.next.out[coupling.member * work.members.size + value]);
    }
  }
}

template <class Coupling, class T>
RHODES_INLINE void finish_dxdt(const stage<T>& work, const Coupling& coupling, int node,
                               typename Coupling::value dxdt) {
  add_node_noise(work, coupling, node, dxdt);
  finish_site(work, node, coupling.links.nodes, dxdt);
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
    index_t member = launch_member();
    if (const int members = arguments.work.forced.past.slot_stride;
        Coupling::is_delayed && members > 1) {
      // The items are then those of all members, in the order of their history.
      member = node % members;
      node /= members;
    }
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
    for (int v = 0; v < variables; ++v) {
      if (!early) arguments.work.load(node + v * stride, 1, loaded[v], 1, member);
      arguments.work.finish(node + v * stride, 1, &part(dxdt, v), loaded[v], 1, member);
    }
    record_node(arguments.work, coupling, node, dxdt);
  }
};

/// Writes a node's message.
template <class Coupling>
struct send_job {
  template <class T>
  RHODES_INLINE static void run(const stage_arguments<T>& arguments, int node) {
    if (arguments.work.members.is_idle()) return;
    const auto coupling = coupling_for<Coupling>(arguments);
    store_packed(arguments.messages_of(coupling.member), node,
                 coupling.show(coupling.load(node), coupling.site(node)));
  }
};

/// A node's stage, from the weighted sum of its neighbours' messages.
template <class Coupling>
struct receive_job {
  template <class T>
  RHODES_INLINE static void run(const stage_arguments<T>& arguments, int node) {
    finish_node(arguments.work, coupling_for<Coupling>(arguments), node,
                Coupling::read(arguments.messages, 0, node));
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
