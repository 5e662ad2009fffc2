#pragma once

#include <rhodes/core/compiler.hpp>

#include <optional>
#include <string>
#include <vector>

namespace rhodes {

/// `source` drives `target`: the entry A[target][source]. Nodes count from 0.
struct edge {
  index_t source = 0;
  index_t target = 0;
  double weight = 1;
};

/// What a listed edge says about the way back. A self-loop counts once in every case.
enum class direction {
  directed,    ///< Nothing.
  undirected,  ///< It acts both ways.
  skew,        ///< It acts both ways, and back with the opposite weight.
};

/// Counts of the matrix A: repeated edges are added up, and zeros left out.
struct graph_summary {
  index_t nodes = 0;
  index_t entries = 0;
  double weight_sum = 0;
  index_t max_degree = 0;  ///< The most entries in a row: the most nodes that drive one node.
  bool symmetric = true;
};

/// A weighted graph on the host, as a list of edges in the user's order. Self-loops and parallel
/// edges are kept, and each acts on its own.
class graph {
 public:
  /// The limit on nodes, and on listed edges with both ways of an undirected one counted.
  static constexpr index_t max_items = 2'000'000'000;

  /// Throws `input_error` for an end that is out of range or a weight that is not finite.
  graph(index_t nodes, const std::vector<edge>& edges, rhodes::direction way = direction::directed);
  /// The same from columns. With no weights, every weight is 1.
  graph(index_t nodes, std::vector<int> sources, std::vector<int> targets,
        std::vector<double> weights, rhodes::direction way = direction::directed);

  [[nodiscard]] index_t nodes() const { return nodes_; }
  /// The listed edges: the size of a `per_edge` array.
  [[nodiscard]] index_t edges() const {
    return implicit_ ? nodes_ * (nodes_ - 1) / 2 : std::ssize(sources_);
  }
  /// The ways in which they act: two for an undirected edge, unless it is a self-loop.
  [[nodiscard]] index_t links() const { return links_; }
  /// Throws `input_error` if `number` is out of range.
  [[nodiscard]] edge edge_at(index_t number) const;
  [[nodiscard]] rhodes::direction direction() const { return way_; }
  [[nodiscard]] graph_summary summary() const;
  /// Whether this came from `complete_graph`, and keeps no list.
  [[nodiscard]] bool is_implicit() const { return implicit_; }
  /// A weight that all links are known to have.
  [[nodiscard]] std::optional<double> common_weight() const;

  /// Divides each link's weight by the number of links into its target, so that a node hears the
  /// mean of its edges. The list of edges stays as it is. A second call changes nothing.
  void normalise_by_degree();

  /// A copy in which every listed edge has the weight 1.
  [[nodiscard]] graph with_unit_weights() const {
    graph unit = *this;
    unit.weights_.clear();
    unit.weight_ = 1;
    return unit;
  }

  /// The names of its layers, if it came from `layered_graph`, and the edge at which each ends.
  [[nodiscard]] const std::vector<std::pair<std::string, index_t>>& layers() const {
    return layers_;
  }
  /// Throws `input_error` unless they rise to the number of edges.
  void name_layers(std::vector<std::pair<std::string, index_t>> ends);

  /// What the graph's file calls a node; else its number.
  [[nodiscard]] std::string node_name(index_t node) const;
  /// As `name_nodes` gave them. At least one of the two is empty.
  [[nodiscard]] const std::vector<std::string>& node_names() const { return names_; }
  [[nodiscard]] const std::vector<index_t>& node_ids() const { return ids_; }
  void name_nodes(std::vector<std::string> names);
  void name_nodes(std::vector<index_t> ids);

  /// Calls `visit(number, source, target, weight)` for each link: each edge as it is listed, and
  /// then its way back if it has one.
  template <class Visit>
  void for_each_link(const Visit& visit) const {
    const auto both_ways = [&](index_t number, int source, int target, double weight) {
      visit(number, source, target, weight / divisor(target));
      if (way_ == direction::directed || source == target) return;
      visit(number, target, source, (way_ == direction::skew ? -weight : weight) / divisor(source));
    };
    for (index_t e = 0; e < std::ssize(sources_); ++e) {
      both_ways(e, sources_[e], targets_[e], listed_weight(e));
    }
    index_t number = 0;
    for (int target = 0; implicit_ && target < nodes_; ++target) {
      for (int source = 0; source < target; ++source) both_ways(number++, source, target, weight_);
    }
  }

 private:
  friend graph complete_graph(index_t nodes, double weight);

  [[nodiscard]] double listed_weight(index_t number) const {
    return weights_.empty() ? weight_ : weights_[number];
  }
  [[nodiscard]] double divisor(int target) const {
    if (!normalised_) return 1;
    return implicit_ ? static_cast<double>(nodes_ - 1) : degrees_[target];
  }
  void count_links();
  void check_sizes(index_t edges) const;
  void check_edge(std::size_t number, const edge& listed) const;

  index_t nodes_;
  std::vector<int> sources_;
  std::vector<int> targets_;
  std::vector<double> weights_;
  double weight_ = 1;  // Of every edge, if `weights_` is empty.
  rhodes::direction way_;
  index_t links_ = 0;
  bool implicit_ = false;
  bool normalised_ = false;
  std::vector<int> degrees_;  // Kept only to normalise.
  std::vector<std::string> names_;
  std::vector<index_t> ids_;
  std::vector<std::pair<std::string, index_t>> layers_;
};

/// Every pair of nodes joined both ways, with no list kept, so it may have more than `max_items`
/// edges. They are numbered 0-1, 0-2, 1-2, 0-3, and so on.
[[nodiscard]] graph complete_graph(index_t nodes, double weight = 1);

}  // namespace rhodes
