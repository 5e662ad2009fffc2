// The one place where a network's equations are called. Every kernel has the same three parts: a
// node shows something to its neighbours, each link makes a term of it, and the sum of the terms
// gives the node's derivative.
#pragma once

#include <rhodes/core/fields.hpp>
#include <rhodes/methods/history.hpp>
#include <rhodes/rhs/amplitude.hpp>
#include <rhodes/rhs/network/adjacency.hpp>
#include <rhodes/rhs/network/sites.hpp>

namespace rhodes::detail {

template <class Equations>
RHODES_FN constexpr int count_variables() {
  if constexpr (requires { Equations::variables; }) {
    return sizeof(Equations::variables) / sizeof(const char*);
  } else {
    return 1;
  }
}

template <class Equations>
concept has_edge_state = requires { sizeof(Equations::edge_variables); };

/// A node's variables, as scalars S.
template <class Equations, class S>
using node_value = scalar_or_vec<S, count_variables<Equations>()>;

template <class Equations, class S>
using edge_value = scalar_or_vec<S, sizeof(Equations::edge_variables) / sizeof(const char*)>;

template <class Equations, class T>
concept separable = requires(const Equations& equations, node_value<Equations, T> x,
                             node_site<T> node) { equations.send(x, node); };

template <class Equations>
RHODES_FN constexpr bool is_read_by_edges(int variable) {
  return is_among(read_by_edges<Equations>, variable);
}

/// Among a node's first so many variables.
template <class Equations>
RHODES_FN constexpr int count_read_by_edges(int variables = count_variables<Equations>()) {
  int count = 0;
  for (int k = 0; k < variables; ++k) count += is_read_by_edges<Equations>(k) ? 1 : 0;
  return count;
}

/// Calls `visit(k, variable)` for the k-th of those.
template <class Equations, class Visit>
RHODES_INLINE void for_heard(const Visit& visit) {
  int k = 0;
  RHODES_UNROLL
  for (int variable = 0; variable < count_variables<Equations>(); ++variable) {
    if (is_read_by_edges<Equations>(variable)) visit(k++, variable);
  }
}

/// What both ways of coupling work from: the state `x` at `time`, as scalars S in a model of
/// precision T.
template <class Equations, class T, class S>
struct coupling_base {
  using value = node_value<Equations, S>;
  static constexpr bool is_delayed = false;
  static constexpr noise_kind noise = noise_kind_of<Equations, T, value, node_site<T>>();

  template <class Site>
  [[nodiscard]] RHODES_INLINE value amplitude(const value& own, const Site& node) const {
    return amplitude_at<T>(equations, own, node);
  }
  [[nodiscard]] RHODES_INLINE value load(int node) const {
    return load_fields<value>(x, index_t{links.nodes}, node);
  }
  [[nodiscard]] RHODES_INLINE node_site<T> site(int node) const {
    return {node, links.degree(node), time, {}, links.ids};
  }
  [[nodiscard]] RHODES_INLINE edge_site<T> site(const link<T>& along) const {
    return {along, time, links.ids};
  }
  /// Where the edges' variables start in a state.
  [[nodiscard]] RHODES_INLINE index_t first_edge_value() const {
    return index_t{width<value>} * links.nodes;
  }

  const Equations& equations;
  const adjacency<T>& links;
  const S* x;
  double time;
  index_t member = 0;  ///< Within a stage's batch.
};

/// A node shows its variables, and a term is the edge function.
template <class Equations, class T, class S = T>
struct by_edge : coupling_base<Equations, T, S> {
  using value = node_value<Equations, S>;
  using shown = value;
  /// Those of the variables that `edge` may read.
  using heard = scalar_or_vec<S, count_read_by_edges<Equations>()>;

  [[nodiscard]] RHODES_INLINE static heard heard_from(shown all) {
    heard some;
    for_heard<Equations>([&](int k, int variable) { part(some, k) = part(all, variable); });
    return some;
  }
  [[nodiscard]] RHODES_INLINE static shown shown_from(heard some) {
    shown all{};
    for_heard<Equations>([&](int k, int variable) { part(all, variable) = part(some, k); });
    return all;
  }
  [[nodiscard]] RHODES_INLINE static value own_from(const heard& some) { return shown_from(some); }

  template <class Site>
  [[nodiscard]] RHODES_INLINE shown show(const value& own, const Site& /*node*/) const {
    return own;
  }
  [[nodiscard]] RHODES_INLINE static shown read(const S* values, index_t stride, int place) {
    return load_fields<shown>(values, stride, place);
  }

  [[nodiscard]] RHODES_INLINE auto term(const value& own, const shown& other,
                                        const link<T>& along) const {
    if constexpr (has_edge_state<Equations>) {
      const auto state = edge_state(this->links.positions[along.slot]);
      return this->equations.edge(own, other, state, this->site(along));
    } else {
      return this->equations.edge(own, other, this->site(along));
    }
  }

  template <class Sum, class Site>
  [[nodiscard]] RHODES_INLINE value derivative(const value& own, const shown& /*own_shown*/,
                                               const Sum& sum, T /*total_weight*/,
                                               const Site& node) const {
    return this->equations.node(own, sum, node);
  }

  [[nodiscard]] RHODES_INLINE auto edge_state(int position) const {
    return load_fields<edge_value<Equations, S>>(this->x + this->first_edge_value(),
                                                 index_t{this->links.links}, position);
  }
};

/// What a node showed some time before a stage, whose input has a variable as `now(variable)`. The
/// history holds only the variables that edges read.
template <class Equations, class T, class Now>
RHODES_INLINE auto shown_earlier(const history_cursor<T>& past, int nodes, int node, lag<T> late,
                                 int stage, const Now& now) {
  node_value<Equations, T> seen{};
  for_heard<Equations>([&](int k, int variable) {
    part(seen, variable) = past.read(k * nodes + node, late, stage, [&] { return now(variable); });
  });
  return seen;
}

/// Keeps what the edges of later stages read of a node's.
template <class Equations, class Value, class T>
RHODES_INLINE void record_values(const history_cursor<T>& past, int nodes, int node, int stage,
                                 Value dxdt, Value result) {
  for_heard<Equations>([&](int k, int variable) {
    past.record(k * nodes + node, stage, part(dxdt, variable), part(result, variable));
  });
}

/// The same as `by_edge`, but that a link sees its source in the past.
template <class Equations, class T>
struct delayed : by_edge<Equations, T> {
  using value = node_value<Equations, T>;
  static constexpr bool is_delayed = true;

  [[nodiscard]] RHODES_INLINE lag<T> lag_at(int slot) const {
    return lag_of<T>(lengths[slot] * steps_per_length);
  }

  /// `seen` with no branches, so that several links' loads are in flight at once. It is false, and
  /// `found` of no use, unless the past there is a straight line between two stored states.
  RHODES_INLINE bool see_stored(int source, int slot, value& found) const {
    const auto at = past.locate(lag_at(slot), stage);
    found = {};
    for_heard<Equations>([&](int k, int variable) {
      part(found, variable) = past.line_at(k * this->links.nodes + source, at);
    });
    return at.is_stored;
  }

  /// The source's present is read only where a delay is shorter than a step.
  [[nodiscard]] RHODES_INLINE value seen(const link<T>& along) const {
    const int nodes = this->links.nodes;
    return shown_earlier<Equations>(
        past, nodes, along.source, lag_at(along.slot), stage,
        [&](int k) { return this->x[index_t{k} * nodes + along.source]; });
  }

  [[nodiscard]] RHODES_INLINE auto term(const value& own, const value& /*present*/,
                                        const link<T>& along) const {
    return term_from(own, seen(along), along);
  }
  [[nodiscard]] RHODES_INLINE auto term_from(const value& own, const value& earlier,
                                             const link<T>& along) const {
    return by_edge<Equations, T>::term(own, earlier, with_delay(along));
  }

  [[nodiscard]] RHODES_INLINE link<T> with_delay(link<T> along) const {
    along.delay = lengths[along.slot] / speed;
    return along;
  }

  history_cursor<T> past;
  int stage;
  const double* lengths;
  double speed;
  double steps_per_length;
};

/// A node shows what `send` gives, and a term is that times the weight.
template <class Equations, class T, class S = T>
struct separated : coupling_base<Equations, T, S> {
  using value = node_value<Equations, S>;
  using shown =
      decltype(stl::declval<const Equations&>().send(value{}, stl::declval<node_site<T>>()));
  using heard = shown;

  [[nodiscard]] RHODES_INLINE static heard heard_from(const shown& all) { return all; }
  [[nodiscard]] RHODES_INLINE static shown shown_from(const heard& all) { return all; }
  /// No term reads it.
  [[nodiscard]] RHODES_INLINE static value own_from(const heard& /*all*/) { return {}; }

  template <class Site>
  [[nodiscard]] RHODES_INLINE shown show(const value& own, const Site& node) const {
    return this->equations.send(own, node);
  }
  [[nodiscard]] RHODES_INLINE static shown read(const S* values, index_t /*stride*/, int place) {
    return load_packed<shown>(values, place);
  }

  [[nodiscard]] RHODES_INLINE shown term(const value& /*own*/, const shown& other,
                                         const link<T>& along) const {
    return S(along.weight) * other;
  }

  template <class Site>
  [[nodiscard]] RHODES_INLINE auto input(const value& own, const shown& own_shown, const shown& sum,
                                         T total_weight, const Site& node) const {
    return this->equations.receive(own, received<shown, S>{sum, own_shown, total_weight}, node);
  }

  template <class Site>
  [[nodiscard]] RHODES_INLINE value derivative(const value& own, const shown& own_shown,
                                               const shown& sum, T total_weight,
                                               const Site& node) const {
    auto heard = input(own, own_shown, sum, total_weight, node);
    // Without this, a factor that is singular at a node with no edges would give it NaN.
    if (node.degree() == 0) heard = {};
    return this->equations.node(own, heard, node);
  }
};

template <class Coupling>
using term_of = decltype(stl::declval<const Coupling&>().term({}, {}, {}));

/// f at `node` from the sum of its terms, with all else read from memory.
template <class Coupling>
RHODES_INLINE auto derivative_from(const Coupling& coupling, int node,
                                   const typename Coupling::value& own,
                                   const term_of<Coupling>& sum) {
  const auto site = coupling.site(node);
  return coupling.derivative(own, coupling.show(own, site), sum, coupling.links.total_weight(node),
                             site);
}

}  // namespace rhodes::detail
