// A graph as rows of incoming links, on the host and in a context's memory.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/rhs/network/adjacency.hpp>
#include <rhodes/rhs/network/graph.hpp>

#include <cmath>
#include <limits>
#include <vector>

namespace rhodes::detail {

enum class weighting { common, by_row, by_link };

/// The links into each node, in the order of the graph's list (compressed sparse rows).
struct incoming_links {
  incoming_links() = default;
  /// With `numbered`, it fills `edges` and `positions`.
  incoming_links(const graph& network, bool numbered, int threads = 1);

  [[nodiscard]] int nodes() const { return static_cast<int>(offsets.size()) - 1; }
  [[nodiscard]] int degree(int node) const { return offsets[node + 1] - offsets[node]; }
  [[nodiscard]] double weight(int slot, int target) const {
    return weights[kind == weighting::by_link ? slot : kind == weighting::by_row ? target : 0];
  }

  /// Keeps as few weights as say the same.
  void compress_weights();
  /// Adds each link that joins the same nodes as an earlier one to that one.
  [[nodiscard]] incoming_links with_repeats_merged() const;
  /// The first link of each such pair of nodes, or else all the later ones.
  [[nodiscard]] incoming_links only(bool repeats) const;

  std::vector<int> offsets{0};
  std::vector<int> sources;
  weighting kind = weighting::common;
  std::vector<double> weights{1};
  std::vector<int> edges;      ///< Each link's edge in the graph's list.
  std::vector<int> positions;  ///< Its place among the ways of all those edges.
};

/// What the choice of a formulation depends on.
struct graph_statistics {
  /// Of a graph from `complete_graph`, whose links need not be listed.
  explicit graph_statistics(const graph& complete);
  /// A link is far if its ends are more than `near` apart in the order of the nodes.
  graph_statistics(const incoming_links& listed, index_t near, int threads);

  [[nodiscard]] double mean_degree() const { return ratio(links, nodes); }
  [[nodiscard]] double density() const { return ratio(links, nodes * nodes); }
  [[nodiscard]] double local_fraction() const { return ratio(local_links, links); }
  [[nodiscard]] double far_fraction() const { return ratio(far_links, links); }

  index_t nodes = 0;
  index_t links = 0;
  index_t local_links = 0;  ///< Within `tuning::local_reach`. Counted only at high degree.
  index_t far_links = 0;
  int min_degree = 0;
  int max_degree = 0;
  weighting weights = weighting::common;
  /// Whether no two links join the same nodes. It is looked into only for a dense graph.
  bool known_distinct = false;
  /// Whether each node hears every other once, with one weight, and all or none hear themselves.
  bool complete = false;

 private:
  static double ratio(index_t a, index_t b) {
    return a == 0 ? 0 : static_cast<double>(a) / static_cast<double>(b);
  }
};

/// Throws `input_error` for a weight that T cannot hold.
template <class T>
T in_precision(double weight) {
  require(std::abs(weight) <= std::numeric_limits<T>::max(), "the edge weight ", weight,
          " is not finite in float; use double");
  return static_cast<T>(weight);
}

/// Owns what an `adjacency` points to.
template <real T>
struct stored_links {
  /// What to keep beside the degrees and the rows' own weights.
  struct wanted {
    bool lists = true;  ///< Each link's source and weight.
    bool total_weights = false;
  };

  stored_links() = default;
  /// Throws `input_error` for a weight that T cannot hold.
  stored_links(const context& ctx, const incoming_links& from, wanted parts);
  /// A graph from `complete_graph`.
  explicit stored_links(const graph& complete);

  buffer<int> offsets;
  buffer<int> sources;
  buffer<T> weights;
  buffer<T> total_weights;
  adjacency<T> rows;
};

}  // namespace rhodes::detail
