// The end of a network's step. A node that fires marks the links out of it, at the step when its
// signal arrives. Each node that is reached then adds up its marked links, in their order. So the
// work grows with the spikes and their links, and the bits repeat.
#pragma once

#include <rhodes/rhs/network/coupling.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>

namespace rhodes::detail {

template <class Equations, class T>
RHODES_FN constexpr action_traits network_actions_of() {
  using value = node_value<Equations, T>;
  action_traits found = actions_of<Equations, T, value, node_site<T>>();
  found.sends =
      requires(const Equations& all, value x, edge_site<T> edge) { all.sent(0, x, x, edge); };
  if constexpr (has_edge_state<Equations>) {
    found.acts_on_edges = requires(const Equations& all, value x, edge_value<Equations, T> state,
                                   edge_site<T> edge) { all.after_edge_step(x, x, state, edge); };
  }
  if (found.acts_on_edges && found.events == 0) found.events = 1;
  return found;
}

/// What the three loops share, for the member of a launch.
template <class Equations, class T>
struct acting_member {
  using value = node_value<Equations, T>;

  RHODES_INLINE explicit acting_member(const network_actions<T>& arguments)
      : job(arguments.job),
        coupling{arguments.equations.template of<Equations>(launch_member()), arguments.links.rows,
                 job.state_of(launch_member()), job.work.time.of(launch_member()),
                 launch_member()} {}

  RHODES_INLINE void amend_history(int node, value x) const {
    if (job.work.forced.past.values == nullptr) return;
    const history_cursor<T> past(job.work.forced.past, coupling.member, job.work.guard.step());
    for_heard<Equations>([&](int k, int variable) {
      past.amend(k * coupling.links.nodes + node, part(x, variable));
    });
  }

  const action_work<T>& job;
  coupling_base<Equations, T, T> coupling;
};

template <class Equations, class T>
struct acting_at_nodes : network_actions<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const acting_member<Equations, T> own(*this);
    const auto node = static_cast<int>(item);
    const auto& coupling = own.coupling;
    const index_t nodes = coupling.links.nodes;
    [[maybe_unused]] const unsigned fired = act_at<node_value<Equations, T>>(
        this->job, coupling.equations, coupling.site(node), coupling.member,
        {node, nodes, count_variables<Equations>() * nodes},
        [&](const auto& x) { own.amend_history(node, x); });
    if constexpr (network_actions_of<Equations, T>().sends) {
      share_in_warp(node, fired, [&](int source, unsigned events, int share, int shares) {
        mark_links(coupling.equations, source, events, share, shares);
      });
    }
  }

 private:
  // A delay is rounded to the nearest whole step.
  RHODES_INLINE void mark_links(const Equations& equations, int source, unsigned events, int share,
                                int shares) const {
    const step_actions& actions = this->job.actions;
    const link_delays& late = this->delays;
    const index_t member = this->job.place_of(launch_member());
    const int head = actions.head(this->job.work.guard.step());
    const double* const lengths = late.lengths + launch_member() * late.member_lengths;
    const double per_length =
        late.lengths != nullptr ? 1 / (late.speed(&equations) * actions.dt) : 0;
    const int last = this->links.first_outgoing[source + 1];
    for (int k = this->links.first_outgoing[source] + share; k < last; k += shares) {
      const listed_link along = this->links.outgoing[k];
      const int later = late.lengths != nullptr
                            ? static_cast<int>(::floor(lengths[along.slot] * per_length + 0.5))
                            : 0;
      unsigned* const place = actions.arriving(member, head, later);
      set_bit(place, along.target);
      for (unsigned left = events; left != 0; left &= left - 1)
        set_bit(place + actions.node_words + lowest_bit(left) * actions.link_words, along.slot);
    }
  }
};

template <class Equations, class T>
struct receiving_at_nodes : network_actions<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const step_actions& actions = this->job.actions;
    const auto node = static_cast<int>(item);
    unsigned* const place = actions.arriving(this->job.place_of(launch_member()),
                                             actions.head(this->job.work.guard.step()));
    if (take_bits(place + (node >> 5), 1U << (node & 31)) == 0) return;
    const acting_member<Equations, T> member(*this);
    const auto& coupling = member.coupling;
    const adjacency<T>& rows = coupling.links;
    const auto own = coupling.load(node);
    auto x = own;
    const int first = rows.first_link(node);
    const int last = first + rows.degree(node) - 1;
    for (int event = 0; event < actions.events; ++event) {
      unsigned* const marks = place + actions.node_words + event * actions.link_words;
      for (int word = first >> 5; word <= last >> 5; ++word) {
        const unsigned from = word == first >> 5 ? ~0U << (first & 31) : ~0U;
        const unsigned to = word == last >> 5 ? ~0U >> (31 - (last & 31)) : ~0U;
        for (unsigned left = take_bits(marks + word, from & to); left != 0; left &= left - 1) {
          const int slot = 32 * word + lowest_bit(left);
          const link<T> along{rows.sources[slot], node, slot, rows.weight(slot, node)};
          x += coupling.equations.sent(event, own, coupling.load(along.source),
                                       coupling.site(along));
        }
      }
    }
    keep_within_bounds(coupling.equations, x, coupling.site(node));
    store_fields(this->job.state_of(coupling.member), index_t{rows.nodes}, node, x);
    member.amend_history(node, x);
  }
};

template <class Equations, class T>
struct acting_at_edges : network_actions<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const acting_member<Equations, T> member(*this);
    const auto& coupling = member.coupling;
    const auto position = static_cast<int>(item);
    const auto [source, target, slot] = this->links.listed[position];
    T* const states = this->job.state_of(coupling.member) + coupling.first_edge_value();
    const index_t stride = coupling.links.links;
    auto state = load_fields<edge_value<Equations, T>>(states, stride, position);
    const unsigned fired = coupling.equations.after_edge_step(
        coupling.load(target), coupling.load(source), state,
        coupling.site(link<T>{source, target, slot, coupling.links.weight(slot, target)}));
    if (fired == 0) return;
    store_fields(states, stride, position, state);
    this->job.actions.log(this->job.work.guard.step(), this->job.place_of(coupling.member),
                          position, fired);
  }
};

}  // namespace rhodes::detail
