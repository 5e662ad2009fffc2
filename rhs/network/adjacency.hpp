#pragma once

#include <rhodes/methods/member_axis.hpp>

namespace rhodes::detail {

/// A graph in a context's memory, as compressed rows of incoming links. A link is one way of an
/// edge, and its slot is its position in these rows.
template <class T>
struct adjacency {
  int nodes = 0;
  int max_degree = 0;
  const int* offsets = nullptr;  ///< Null if every node has `max_degree` links.
  const int* sources = nullptr;  ///< Null if the formulation keeps no list of links.
  const int* places = nullptr;   ///< Where each link reads its source: `sources`, unless reordered.
  const int* ids = nullptr;      ///< The user's number of each node; null unless renumbered.

  const T* weights = nullptr;  ///< Null if all are `common_weight`.
  bool weights_by_row = false;
  int member_weights = 0;  ///< How many each member has of its own.
  T common_weight = 1;
  const T* total_weights = nullptr;  ///< Of each row; null if a row's weights are all the same.

  /// For edges with state: how many links there are, and each slot's place among their variables.
  int links = 0;
  const int* positions = nullptr;

  [[nodiscard]] RHODES_INLINE int first_link(int node) const {
    return offsets != nullptr ? offsets[node] : node * max_degree;
  }
  [[nodiscard]] RHODES_INLINE int degree(int node) const {
    return offsets != nullptr ? offsets[node + 1] - offsets[node] : max_degree;
  }
  [[nodiscard]] RHODES_INLINE T weight(int slot, int target) const {
    return weights != nullptr
               ? (weights + launch_member() * member_weights)[weights_by_row ? target : slot]
               : common_weight;
  }
  [[nodiscard]] RHODES_INLINE T total_weight(int node) const {
    return total_weights != nullptr ? total_weights[node] : T(degree(node)) * weight(0, node);
  }
  /// For a complete graph: whether each node drives itself too.
  [[nodiscard]] RHODES_INLINE bool has_diagonal() const { return max_degree == nodes; }
};

/// A link with its ends.
struct listed_link {
  int source;
  int target;
  int slot;
};

/// What events need of a graph.
template <class T>
struct event_links {
  adjacency<T> rows{};
  const listed_link* listed = nullptr;  ///< As the graph lists them, if edges have state.
  /// If events send: the links out of each node, as compressed rows.
  const int* first_outgoing = nullptr;
  const listed_link* outgoing = nullptr;
};

/// A link's delay is its length over the signal speed, which lies behind the equations in their
/// block of memory.
struct link_delays {
  const double* lengths = nullptr;  ///< Of each slot; null if there are no delays.
  int speed_offset = 0;
  int member_lengths = 0;  ///< How many each member has of its own.

  [[nodiscard]] RHODES_INLINE double speed(const void* equations) const {
    return *reinterpret_cast<const double*>(static_cast<const char*>(equations) + speed_offset);
  }
};

}  // namespace rhodes::detail
