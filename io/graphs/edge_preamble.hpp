#pragma once

#include <rhodes/io/tables/text_table.hpp>
#include <rhodes/rhs/network/graph.hpp>

namespace rhodes::detail {

/// What the comments above an edge list declare. KONECT's are "% sym unweighted" and "% EDGES NODES
/// NODES"; SNAP's are "# Undirected graph" and "# Nodes: 7 Edges: 9".
struct edge_preamble {
  explicit edge_preamble(const text_table& table);

  std::optional<direction> way;
  std::optional<index_t> nodes;
  std::optional<index_t> edges;
  bool is_konect = false;
  bool is_bipartite = false;
  bool is_dynamic = false;  ///< Each row adds an edge, or with the weight -1 removes it.
  bool has_parallel_edges = false;

 private:
  void read(std::string_view comment);
};

}  // namespace rhodes::detail
