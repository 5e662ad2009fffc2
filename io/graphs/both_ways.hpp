// Edges that a file lists both ways, and lists that do not say whether they are directed.
#pragma once

#include <rhodes/io/input/byte_source.hpp>
#include <rhodes/io/read_graph.hpp>

namespace rhodes::detail {

/// It follows the file's name.
inline constexpr const char* unknown_direction =
    " does not say whether its edges are directed: give --directed or --undirected "
    "(`directed` in Python and C, `direction` in C++)";

/// Passes on a list of edges whose file does not give its direction. Throws `input_error` unless
/// the options give it, or every edge is listed both ways, so that it makes no difference.
graph require_direction(graph listed, const graph_file_options& options, const byte_source& source);

/// Where an undirected graph lists an edge both ways, keeps the first. Throws `input_error` if the
/// two may be parallel edges.
graph with_each_edge_once(graph listed, both_ways rule, const byte_source& source);

/// Undirected, without each edge that an earlier one of the same weight reverses.
graph merged_both_ways(const graph& listed);

/// Undirected or not as `way` says, with the nodes of `listed` and the edges that `change` keeps.
graph with_edges(const graph& listed, direction way,
                 const std::function<bool(index_t number, edge& each)>& change);

}  // namespace rhodes::detail
