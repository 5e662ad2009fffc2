#pragma once

#include <rhodes/rhs/network/graph.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <future>
#include <string_view>

namespace rhodes::detail {

/// Edges between nodes with any ids. It numbers the nodes in numerical order if every id is a whole
/// number, and else as they first appear. A leading zero is part of an id. Two spellings of an
/// accent are one.
class edge_gatherer {
 public:
  /// Before any edge: a node that is there with or without one.
  void add_node(std::string_view id);
  void add_edge(std::string_view source, std::string_view target);
  /// The quick way for a line that starts with two plain numbers, each followed by one separator or
  /// the end. It leaves the rest in `line`. False, with nothing done, for any other, or unless
  /// there is a rest just if one is wanted.
  bool add_plain_edge(std::string_view& line, char separator, bool wants_rest);
  [[nodiscard]] index_t edges() const { return ends_added_ / 2; }

  /// It tells `note` of ids that may not have been meant as they were read.
  graph finish(std::vector<double> weights, direction way,
               const std::function<void(const std::string&)>& note);

 private:
  struct slot {
    std::uint32_t hash = 0;
    int node = -1;
  };
  struct id_batch {
    std::string letters;
    std::vector<std::size_t> lengths;
  };

  void add_plain_end(int id);
  void add_end(std::string_view id);
  void switch_to_names();
  void send_waiting();
  void look_up(const id_batch& batch);
  int number_of(std::string_view id, std::uint32_t hash);
  void renumber(const std::vector<int>& new_numbers);
  void compose_names();
  std::vector<index_t> rank_plain_ids();
  std::vector<index_t> rank_spelled_ids(const std::function<void(const std::string&)>& note);

  /// Sources and targets. They hold the ids themselves while all are plain numbers that fit.
  std::array<std::vector<int>, 2> ends_;
  std::vector<slot> table_;
  std::vector<std::string> names_;
  /// On a line of the cache apart from those, which another thread writes.
  alignas(128) index_t ends_added_ = 0;
  int largest_ = -1;
  bool has_names_ = false;
  id_batch waiting_;
  /// While this looks a batch up, it alone touches the table, the names and the ends.
  std::future<void> looking_;
};

/// Entries of a matrix, in which `column` drives `row`.
struct matrix_entries {
  std::vector<int> sources;
  std::vector<int> targets;
  std::vector<double> weights;

  void add(index_t row, index_t column) {
    targets.push_back(static_cast<int>(row));
    sources.push_back(static_cast<int>(column));
  }
  /// A zero is no edge.
  void add_dense(index_t row, index_t column, double weight) {
    if (weight == 0) return;
    add(row, column);
    weights.push_back(weight);
  }
  graph finish(index_t nodes, direction way) {
    return {nodes, std::move(sources), std::move(targets), std::move(weights), way};
  }
};

}  // namespace rhodes::detail
