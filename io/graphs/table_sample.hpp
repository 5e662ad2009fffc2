// The first lines of a table that holds a graph, from which its layout is worked out.
#pragma once

#include <rhodes/io/graphs/formats.hpp>

namespace rhodes::detail {

struct sampled_row {
  index_t line = 0;
  char separator = ' ';
  std::vector<std::string> fields;
  bool starts_quoted = false;
};

struct table_sample {
  static constexpr std::size_t most_rows = 50;

  /// Reads some lines, and rewinds the file.
  explicit table_sample(text_file& file);

  std::vector<sampled_row> rows;
  sampled_row last_comment;  ///< Above them.

  // What the comments of SNAP and KONECT declare.
  bool undirected = false;
  bool konect = false;
  bool bipartite = false;
  std::optional<index_t> nodes;
  std::optional<index_t> edges;
  /// Rows end with NetworkX's dictionary of attributes, which `rows` leave out.
  bool has_attributes = false;

 private:
  void read_declaration(std::string_view comment);
};

/// A line's dictionary, if it ends with one. The rest is left in `line`.
std::string_view split_attributes(std::string_view& line);

/// Whether a row names the source and the target of an edge list.
bool names_both_ends(const sampled_row& row, const graph_file_options& options);
graph read_edge_list(text_file& file, const table_sample& sample,
                     const graph_file_options& options);
/// Empty if the table is not a matrix. Throws `input_error` if it could be either.
std::optional<graph> read_dense_matrix(text_file& file, const table_sample& sample,
                                       const graph_file_options& options);

}  // namespace rhodes::detail
