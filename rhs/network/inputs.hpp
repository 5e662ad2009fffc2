// Looking ahead at the inputs of a node, and of the edges into it.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/methods/inputs.hpp>
#include <rhodes/rhs/network/coupling.hpp>

namespace rhodes::detail {

/// Beside `site_inputs(x, node, query)`, the equations may have `edge_inputs(edge, query)`.
/// `delay_at(slot)` is a link's delay.
template <class Equations, class T, class Site, class DelayAt>
RHODES_INLINE input_window node_inputs(const Equations& equations, const adjacency<T>& links,
                                       int node, const node_value<Equations, T>& x,
                                       const Site& site, const input_query& query,
                                       const DelayAt& delay_at) {
  input_window found;
  if constexpr ((Equations::input_sites & at_sites) != 0)
    found += equations.template site_inputs<T>(x, site, query);
  if constexpr ((Equations::input_sites & at_edges) != 0) {
    const int first = links.first_link(node);
    for (int k = 0; k < links.degree(node); ++k) {
      const int slot = first + k;
      const int of_complete = links.has_diagonal() || k < node ? k : k + 1;
      const edge_site<T> edge({links.sources != nullptr ? links.sources[slot] : of_complete, node,
                               slot, links.weight(slot, node), delay_at(slot)},
                              0, links.ids);
      found += equations.template edge_inputs<T>(edge, query);
    }
  }
  return found;
}

template <class T>
struct network_inputs {
  input_job<T> job;
  adjacency<T> links;
  link_delays delays;
};

template <class Equations, class T>
struct network_inputs_of : network_inputs<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const adjacency<T>& rows = this->links;
    const link_delays& late = this->delays;
    const auto at_node = [&](const Equations& own, const T* x, int node, const input_query& query) {
      return node_inputs(
          own, rows, node, load_fields<node_value<Equations, T>>(x, index_t{rows.nodes}, node),
          node_site<T>(node, rows.degree(node), 0, {}, rows.ids), query, [&](int slot) {
            return late.lengths != nullptr ? late.lengths[slot] / late.speed(&own) : 0;
          });
    };
    this->job.template run<Equations>(item, rows.nodes, at_node);
  }
};

}  // namespace rhodes::detail
