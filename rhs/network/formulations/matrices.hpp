#pragma once

#include <rhodes/rhs/network/formulations/engine.hpp>

namespace rhodes::detail {

/// The entries of a `panelled_matrix` of `links`, in which no two may join the same nodes. The last
/// panel is filled up.
template <real T>
buffer<T> dense_matrix(const context& ctx, const incoming_links& links, T absent,
                       int panel_rows = 1);

/// The matrix of a product, which `kept` holds from the first call on. That calls `links()`.
template <real T, class Links>
panelled_matrix<T> product_matrix(const network_problem& problem, graph_layouts<T>& kept,
                                  const Links& links, int panel_rows) {
  if (kept.matrix.size() == 0 && problem.graph.known_distinct)
    kept.matrix = dense_matrix(problem.ctx, links(), T(0), panel_rows);
  else if (kept.matrix.size() == 0)
    kept.matrix = dense_matrix(problem.ctx, links().with_repeats_merged(), T(0), panel_rows);
  return {kept.matrix.data(), static_cast<int>(problem.graph.nodes), panel_rows};
}

}  // namespace rhodes::detail
