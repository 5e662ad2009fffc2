// Which columns of a table hold an edge's ends and its weight.
#pragma once

#include <rhodes/io/graphs/graph_table.hpp>

namespace rhodes::detail {

/// The `weight` option that takes no weights.
inline constexpr std::string_view no_weight = "none";
/// How a message names that option.
inline constexpr const char* choose_weight =
    ": give --weight NAME or --weight none (`weight` in Python and C++), or --columns "
    "SRC,DST[,WEIGHT]";

struct edge_columns {
  std::size_t source = 0;
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  std::optional<std::size_t> type;  ///< Gephi's column of "Directed" or "Undirected".
};

/// Whether a column or an attribute of this name is the weight.
bool names_weight(std::string_view name);
/// Whether one of this name holds an id, a time or the like, which is no weight.
bool names_no_weight(std::string_view name);

/// Throws `input_error` where the table can be read two ways.
edge_columns find_edge_columns(const text_table& table, const edge_preamble& declared,
                               const graph_file_options& options);

}  // namespace rhodes::detail
