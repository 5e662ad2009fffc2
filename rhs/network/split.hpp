// A network across ranks. A state holds only the rank's own nodes. Before each stage they are
// copied next to their ghosts, and the links read that copy.
#pragma once

#include <rhodes/rhs/network/choice.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>
#include <rhodes/rhs/network/partition.hpp>

namespace rhodes::detail {

/// Every rank calls it. Throws `split_error` for a graph or options that need one process, and
/// `input_error` if the ranks have different graphs.
graph_part take_part(const context& ctx, const graph& topology, const network_options& options,
                     bool has_edge_data);

/// A problem whose rows are those of `part`, and its formulation.
graph_statistics statistics_of(const graph_part& part);
formulation_report choose_for_part(network_problem problem, const graph_part& part);

template <real T>
class ghost_nodes {
 public:
  /// `edge_values` are those of the own links' variables.
  ghost_nodes(const context& ctx, const graph_part& part, int variables, index_t edge_values);

  [[nodiscard]] const int* ids() const { return ids_.data(); }
  /// Makes the links of a stage see its input with the ghosts. Every rank calls it.
  void show(stage_arguments<T>& arguments);
  /// Then, for the job of the edges' variables, which finds all nodes in its input.
  void show_as_input(stage_arguments<T>& arguments) const;

 private:
  context context_;
  buffer<int> ids_;
  index_t own_;
  int variables_;
  halo<T> halo_;
  buffer<T> extended_;  ///< A state in which the ghosts are nodes.
};

}  // namespace rhodes::detail
