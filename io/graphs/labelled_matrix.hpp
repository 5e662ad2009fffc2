// A square matrix with the nodes' names along its sides, in any format.
#pragma once

#include <rhodes/io/graphs/edge_gatherer.hpp>

namespace rhodes::detail {

/// Either may be empty.
struct matrix_labels {
  std::vector<std::string> rows;
  std::vector<std::string> columns;
};

/// Columns are matched to rows by name. Throws `input_error`, which names `file`, if they differ.
graph labelled_matrix(matrix_entries entries, index_t order, matrix_labels labels, direction way,
                      const std::string& file);

}  // namespace rhodes::detail
