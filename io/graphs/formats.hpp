// The reader of each format. `read_graph` chooses among them.
#pragma once

#include <rhodes/io/input/array_file.hpp>
#include <rhodes/io/input/text_file.hpp>
#include <rhodes/io/read_graph.hpp>

namespace rhodes::detail {

/// A file of a few bytes must not be able to claim gigabytes of nodes.
inline constexpr index_t most_unlisted_nodes = 100'000'000;
/// Of GraphML's graphs, and of GML's lists.
inline constexpr std::size_t most_nesting = 64;

/// Advice for a table that either form fits.
inline constexpr const char* either_form =
    " could be a matrix or a list of edges: give --graph-form matrix or --graph-form edges";

/// `banner` is the line just read, in lower case and without its percent signs.
graph read_matrix_market(text_file& file, const std::string& banner,
                         const graph_file_options& options);
/// An edge list or a dense matrix.
graph read_graph_table(text_file& file, const graph_file_options& options);
graph read_graphml(text_file& file, const graph_file_options& options);
graph read_gml(text_file& file, const graph_file_options& options);
graph read_graph_arrays(array_file& arrays, const byte_source& source,
                        const graph_file_options& options);

}  // namespace rhodes::detail
