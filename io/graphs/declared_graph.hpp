#pragma once

#include <rhodes/io/graphs/formats.hpp>

#include <set>

namespace rhodes::detail {

/// A graph whose file declares its nodes, and then joins them by id. `place` is where the file
/// says so, in any unit that `line_of` turns into a line.
struct declared_graph {
  struct node {
    std::string id;
    std::optional<std::string> label;
    index_t place = 0;
  };
  struct link {
    std::string source;
    std::string target;
    std::optional<double> weight;
    bool is_directed = false;
    index_t place = 0;
  };

  std::vector<node> nodes;
  std::vector<link> links;
  /// Whether labels, if each node has its own, take the place of the ids.
  bool prefers_labels = false;
  /// The names of the edges' other numbers.
  std::set<std::string> attributes;

  [[nodiscard]] graph finish(const text_file& file, const graph_file_options& options,
                             const std::function<index_t(index_t)>& line_of) const;
};

/// Whether an attribute of this name is the weight.
bool is_weight(std::string_view name, const graph_file_options& options);

}  // namespace rhodes::detail
