// Works out how an edge list is laid out, from its first lines.
#pragma once

#include <rhodes/io/graphs/table_sample.hpp>

namespace rhodes::detail {

struct edge_columns {
  char separator = ' ';
  index_t first_line = 0;  ///< Where the edges start, after any title and header.
  std::size_t width = 0;   ///< Fields in the header, or else in the first edge.
  std::vector<std::string> header;
  std::size_t source = 0;
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  std::optional<std::size_t> type;  ///< Gephi's column of "Directed" or "Undirected".
};

edge_columns find_edge_columns(const text_file& file, const table_sample& lines,
                               const graph_file_options& options);

}  // namespace rhodes::detail
