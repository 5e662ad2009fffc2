// A table that holds a graph: an edge list or a dense matrix.
#pragma once

#include <rhodes/io/graphs/edge_preamble.hpp>
#include <rhodes/io/graphs/formats.hpp>

namespace rhodes::detail {

text_table graph_table(text_file& file, const graph_file_options& options);

/// The columns of the source and the target, if the names say which they are.
std::optional<std::pair<std::size_t, std::size_t>> named_ends(std::span<const std::string> names);

graph read_edge_list(text_table& table, const edge_preamble& declared,
                     const graph_file_options& options);
/// Whether the table has the shape of a matrix. Throws `input_error` if it could be either.
bool holds_dense_matrix(const text_table& table);
graph read_dense_matrix(text_table& table, direction way);

}  // namespace rhodes::detail
