// The sum of one node's terms, by one thread, in the order of its slots.
#pragma once

#include <rhodes/core/device/streaming.hpp>
#include <rhodes/core/tuning.hpp>
#include <rhodes/rhs/network/coupling.hpp>

namespace rhodes::detail {

/// A few consecutive links of one node. Their loads are all issued before any is used, and those
/// that the equations never look at are dropped by the compiler.
template <class T>
struct link_batch {
  static constexpr int size = tuning::edges_in_flight;

  RHODES_INLINE link_batch(const adjacency<T>& links, int node, int from, int last)
      : first(from), count(last - from) {
    RHODES_UNROLL
    for (int m = 0; m < size; ++m) {
      places[m] = m < count ? load_once(links.places + first + m) : 0;
      sources[m] = m < count ? links.sources[first + m] : 0;
      weights[m] = m < count ? links.weight(first + m, node) : 0;
    }
  }
  RHODES_INLINE link_batch(const adjacency<T>& links, int node)
      : link_batch(links, node, links.first_link(node), links.first_link(node + 1)) {}

  int first;
  int count;  ///< The node's links from `first` on, which may be more than `size`.
  int places[size];
  int sources[size];
  T weights[size];
};

/// For a reader whose values may not have arrived: reads those again, all at once, until they have.
template <class Shown, class T, class Read>
RHODES_INLINE void await_values(Shown* values, const link_batch<T>& batch, const Read& read) {
  constexpr int size = link_batch<T>::size;
  for (;;) {
    bool early[size];
    bool any = false;
    RHODES_UNROLL
    for (int m = 0; m < size; ++m) any |= early[m] = read.is_early(values[m]);
    if (!any) return;
    RHODES_UNROLL
    for (int m = 0; m < size; ++m) {
      if (early[m]) values[m] = read(batch.places[m]);
    }
  }
}

/// Adds a batch's terms for a coupling with delays.
template <class Coupling, class T>
RHODES_INLINE void add_delayed_terms(const Coupling& coupling, const link_batch<T>& batch, int node,
                                     const typename Coupling::value& own, term_of<Coupling>& sum) {
  constexpr int size = link_batch<T>::size;
  if (batch.count > 0 && coupling.past.is_linear()) {
    typename Coupling::value others[size];
    bool are_stored = true;
    RHODES_UNROLL
    for (int m = 0; m < size; ++m)
      are_stored &=
          coupling.see_stored(batch.sources[m], batch.first + (m < batch.count ? m : 0), others[m]);
    RHODES_UNROLL
    for (int m = 0; m < size; ++m) {
      if (!are_stored || m >= batch.count) break;
      sum += coupling.term_from(own, others[m],
                                {batch.sources[m], node, batch.first + m, batch.weights[m]});
    }
    if (are_stored) return;
  }
  RHODES_ROLLED
  for (int slot = batch.first; slot < batch.first + min(batch.count, size); ++slot)
    sum += coupling.term(
        own, {}, {coupling.links.sources[slot], node, slot, coupling.links.weight(slot, node)});
}

/// `read(place)` gives what a neighbour shows. Without `MayHaveMore`, `head` must hold all the
/// node's links. If reads are `Quick`, it is not worth the instructions to issue them together.
/// A reader that `Polls` has `is_early(values)`.
template <bool MayHaveMore, bool Quick = false, bool Polls = false, class Coupling, class T,
          class Read>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): split up, its arrays leave registers
RHODES_INLINE auto gather_terms(const Coupling& coupling, const link_batch<T>& head, int node,
                                const typename Coupling::value& own, const Read& read) {
  constexpr int size = link_batch<T>::size;
  term_of<Coupling> sum{};
  const auto add = [&](const link_batch<T>& batch) {
    if constexpr (Coupling::is_delayed) return add_delayed_terms(coupling, batch, node, own, sum);
    typename Coupling::shown others[size] = {};
    RHODES_UNROLL
    for (int m = 0; m < size && !Quick; ++m) {
      if (m < batch.count) others[m] = read(batch.places[m]);
    }
    if constexpr (Polls) await_values(others, batch, read);
    RHODES_UNROLL
    for (int m = 0; m < size; ++m) {
      if (Quick && m >= batch.count) continue;
      if (m >= batch.count) break;
      sum += coupling.term(own, Quick ? read(batch.places[m]) : others[m],
                           {batch.sources[m], node, batch.first + m, batch.weights[m]});
    }
  };
  add(head);
  if constexpr (MayHaveMore) {
    // In float, a hub's terms would be lost in the rounding of one running sum.
    constexpr bool in_runs = sizeof(T) == sizeof(float);
    term_of<Coupling> earlier{};
    const int last = head.first + head.count;
    for (int slot = head.first + size; slot < last; slot += size) {
      if (in_runs && (slot - head.first) % (256 * size) == 0) {
        earlier += sum;
        sum = {};
      }
      add(link_batch<T>(coupling.links, node, slot, last));
    }
    if (in_runs) sum += earlier;
  }
  return sum;
}

/// f at `node`, with what its neighbours show read from `shown`. S may be a dual number.
template <class Coupling, class T, class S>
RHODES_INLINE auto gather_derivative(const Coupling& coupling, const link_batch<T>& head, int node,
                                     const typename Coupling::value& own, const S* shown,
                                     index_t stride) {
  const auto sum = gather_terms<true>(coupling, head, node, own,
                                      [=](int at) { return Coupling::read(shown, stride, at); });
  return derivative_from(coupling, node, own, sum);
}

}  // namespace rhodes::detail
