// The reader of each format. `read_graph` chooses among them.
#pragma once

#include <rhodes/io/input/array_file.hpp>
#include <rhodes/io/input/text_file.hpp>
#include <rhodes/io/read_graph.hpp>

namespace rhodes::detail {

/// A file of a few bytes must not be able to claim gigabytes of nodes.
inline constexpr index_t max_unlisted_nodes = 100'000'000;
/// Of graphs within nodes, of GML's lists, and of JSON's values.
inline constexpr std::size_t max_nesting = 64;

/// Advice for a table that either form fits.
inline constexpr const char* either_form =
    " could be a matrix or a list of edges: give --graph-form matrix or --graph-form edges";

enum class text_format { table, matrix_market, xml, gml, pajek, node_link };
/// By content. A Matrix Market file is left after its banner, and any other is rewound.
text_format format_of(text_file& file, std::string& banner);

/// `banner` is the line just read, in lower case and without its percent signs.
graph read_matrix_market(text_file& file, const std::string& banner,
                         const graph_file_options& options);
/// An edge list or a dense matrix.
graph read_graph_table(text_file& file, const graph_file_options& options);
graph read_graph_arrays(array_file& arrays, const byte_source& source,
                        const graph_file_options& options);

/// The `wanted` attributes of a graph file's nodes, and their names as the array "node". Null, with
/// the file rewound, if it is in no format that declares its nodes.
std::unique_ptr<array_file> open_node_attributes(text_file& file,
                                                 const std::vector<std::string>& wanted);

}  // namespace rhodes::detail
