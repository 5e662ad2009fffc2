#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/events.hpp>
#include <rhodes/rhs/network/graph.hpp>

namespace rhodes {
namespace detail {

template <class Function>
struct at_edge {
  Function g;
  const edge* edges;

  template <class T>
  RHODES_FN auto operator()(const moment<T>& x, index_t number) const {
    return g(x, edges[number]);
  }
};

}  // namespace detail

inline namespace RHODES_COMPILER {

/// Each sign change of `g(x, edge)`, for each listed edge of a graph, whose number is the event's
/// index. It is otherwise as `on_each_crossing`.
template <real T = double, class Function>
event on_each_edge(const context& ctx, const graph& topology, const Function& g,
                   crossing wanted = crossing::any, std::type_identity_t<action<T>> act = {}) {
  struct with_edges {
    detail::buffer<edge> edges;
    event made{};
  };
  const auto both = std::make_shared<with_edges>(with_edges{{ctx, topology.edges()}});
  std::vector<edge> listed(topology.edges());
  for (index_t e = 0; e < topology.edges(); ++e) listed[e] = topology.edge_at(e);
  detail::copy_bytes(ctx, listed.data(), both->edges.data(), listed.size() * sizeof(edge));
  ctx.synchronize();
  both->made = on_each_crossing<T>(
      topology.edges(), detail::at_edge<Function>{g, both->edges.data()}, wanted, std::move(act));
  return {{both, both->made.watcher.get()}};
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes
