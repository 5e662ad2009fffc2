// Matching values to nodes by name.
#pragma once

#include <rhodes/io/input/byte_source.hpp>
#include <rhodes/rhs/network/graph.hpp>

#include <deque>
#include <unordered_map>

namespace rhodes::detail {

/// Whether a column or an array of this name would hold the names of nodes.
bool names_nodes(std::string_view name);

class node_finder {
 public:
  /// `nodes` must outlive this.
  explicit node_finder(const graph& nodes);
  node_finder(const node_finder&) = delete;
  node_finder& operator=(const node_finder&) = delete;
  /// -1 if there is none. A code such as 007 is also found by its value, if no other has that.
  [[nodiscard]] int find(std::string_view name) const;

 private:
  index_t count_;
  std::unordered_map<std::string_view, int> by_name_;
  std::deque<std::string> respelled_;  ///< The names with accents, as `composed` has them.
  std::vector<std::pair<index_t, int>> by_id_;
};

/// The names in one column, row after row.
class node_column {
 public:
  node_column(const graph& nodes, const node_finder& finder)
      : nodes_(&nodes), finder_(&finder), row_of_(nodes.nodes(), -1) {}

  /// `line` is 0 outside a text.
  void add(std::string_view name, index_t line = 0);
  /// Whether each node has one row. There may be others.
  [[nodiscard]] bool is_complete() const { return found_ == nodes_->nodes() && repeat_.empty(); }
  [[nodiscard]] bool agrees_with(const node_column& other) const {
    return row_of_ == other.row_of_;
  }
  [[nodiscard]] bool has_repeat() const { return !repeat_.empty(); }
  [[nodiscard]] index_t found() const { return found_; }
  /// From columns of a value for each row. Throws `input_error` unless each node has
  /// one row, and each row a node.
  [[nodiscard]] std::vector<double> arrange(const std::vector<std::vector<double>>& columns,
                                            const byte_source& source) const;

 private:
  const graph* nodes_;
  const node_finder* finder_;
  std::vector<index_t> row_of_;
  index_t rows_ = 0;
  index_t found_ = 0;
  std::string stranger_;
  std::string repeat_;
};

/// Says in which order values with no names are taken, if that is not evident.
void note_order(const byte_source& source, const graph* nodes);

}  // namespace rhodes::detail
