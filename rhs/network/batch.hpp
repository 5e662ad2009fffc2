#pragma once

#include <rhodes/rhs/model_kernels.hpp>
#include <rhodes/rhs/network/formulations/engine.hpp>

#include <limits>

namespace rhodes::detail {

/// A network keeps a copy of a graph of up to so many listed edges, to build its batches from.
inline constexpr index_t max_batched_edges = index_t{1} << 24;

/// Such a member takes the model's own engine, as a solve does.
inline bool is_lone(const sweep_shape& sweep) {
  return sweep.members == 1 && !sweep.varies_links();
}

/// What a network's batches are built from.
template <real T>
struct batch_source {
  const network_problem& problem;
  const network_program<T>& program;
  const formulation_report& report;
  const graph* topology;  ///< Null if the network has kept none.
  const adjacency<T>& rows;
  graph_layouts<T>& layouts;
  bool sends_state;  ///< As for `choose_separation`.
};

/// The links and the engine by which one stage serves many members. They share the graph, but may
/// each have their own weights and delays.
template <real T>
class network_batch {
 public:
  static index_t max_members(const network_problem& problem) {
    return min(max_launch_members, std::numeric_limits<int>::max() / problem.graph.nodes);
  }
  static member_plan plan(const batch_source<T>& from, const sweep_shape& sweep);

  /// Throws `input_error` for a weight that T cannot hold, or a delay that is negative.
  network_batch(const batch_source<T>& from, const batch_members& members);

  [[nodiscard]] bool varies_links() const { return weights_.size() + lengths_.size() > 0; }
  /// Where in the batch these equations are; 0 for the model's own.
  [[nodiscard]] index_t place_of(const member_equations& equations) const {
    return equations.first != nullptr ? equations.first_member - first_ : 0;
  }
  /// Those of the members from `place` on.
  [[nodiscard]] adjacency<T> rows(index_t place) const;
  [[nodiscard]] link_delays delays(link_delays shared, index_t place) const;

  /// Whether `run` shares the members among the CPU's threads by itself.
  [[nodiscard]] bool takes_all_members() const { return chosen_.formulation == formulation::dense; }
  void run(stage_arguments<T>& arguments) const { engine_->run(arguments); }

 private:
  void vary_links(const batch_source<T>& from, const batch_members& members);

  index_t first_;
  batch_choice chosen_;
  adjacency<T> rows_;
  buffer<T> weights_;
  buffer<double> lengths_;
  engine_ptr<T> engine_;
};

}  // namespace rhodes::detail
