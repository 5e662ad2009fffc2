// Consecutive links on the CPU, with all that their terms need laid out side by side. The edge
// function then runs on whole vectors whatever the degrees are, and no absent edge is computed.
#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/core/tuning.hpp>
#include <rhodes/rhs/network/adjacency.hpp>

namespace rhodes::detail {

/// A value for each link of a run, and room for a vector more. Only as whole objects does the
/// compiler drop the columns that nothing reads.
template <class X>
using link_column = vec<X, tuning::cpu_tile + tuning::cpu_lanes>;

/// At most `tuning::cpu_tile` links, into some consecutive nodes.
template <class T>
class link_run {
 public:
  static constexpr int lanes = tuning::cpu_lanes;

  /// From `slot` on. `starts` has the first slot of `node`, of each of the `later` ones, and the
  /// end.
  link_run(const adjacency<T>& links, const index_t* starts, int node, int later, index_t slot,
           int count)
      : links_(links), node_(node), slot_(slot), count_(count) {
    for (int step = tuning::cpu_tile / 2; step > 0; step /= 2)
      rows_ += rows_ + step <= later + 1 && starts[rows_ + step - 1] < slot + count ? step : 0;
    for (int row = 1; row < rows_; ++row) bounds_[row] = static_cast<int>(starts[row] - slot);
    bounds_[0] = 0;
    bounds_[rows_] = count;
    if (links.sources != nullptr) return;
    // A complete graph lists none.
    for (int row = 0; row < rows_; ++row) {
      const int skipped = links.has_diagonal() ? links.nodes : node + row;
      const auto turn = static_cast<int>(slot - starts[row]);
      for (int e = bounds_[row]; e < bounds_[row + 1]; ++e)
        unlisted_[e] = turn + e + (turn + e >= skipped ? 1 : 0);
    }
  }

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int first_slot() const {
    return links_.sources != nullptr ? static_cast<int>(slot_) : 0;
  }
  [[nodiscard]] const int* sources() const {
    return links_.sources != nullptr ? links_.sources + slot_ : unlisted_;
  }

  /// Gives each link `of_node(target)`.
  template <class X, class Function>
  void at_targets(link_column<X>& column, const Function& of_node) const {
    for (int row = 0; row < rows_; ++row) {
      const X value = of_node(node_ + row);
      for (index_t e = bounds_[row]; e < bounds_[row + 1]; e += lanes) {
#pragma GCC unroll 1
        for (index_t l = 0; l < lanes; ++l) column.items[e + l] = value;
      }
    }
  }

  /// Gives each link `values[source]`. Sources that follow each other, as in a dense row, are
  /// copied together.
  void at_sources(link_column<T>& column, const T* values) const {
    const int* const from = sources();
    index_t e = 0;
    for (; e + lanes <= count_; e += lanes) {
      if (const T* const first = values + from[e]; are_consecutive(from + e)) {
#pragma GCC unroll 1
        for (index_t l = 0; l < lanes; ++l) column.items[e + l] = first[l];
      } else {
#pragma GCC unroll 16
        for (index_t l = 0; l < lanes; ++l) column.items[e + l] = values[from[e + l]];
      }
    }
    for (; e < count_; ++e) column.items[e] = values[from[e]];
  }

  /// Each link's weight, in `room` unless the graph lists it.
  [[nodiscard]] const T* weights(link_column<T>& room) const {
    if (links_.weights_by_row)
      at_targets(room, [this](int node) { return links_.weights[node]; });
    else if (links_.weights != nullptr)
      return links_.weights + slot_;
    else
      for (int e = 0; e < count_; ++e) room[e] = links_.common_weight;
    return room.items;
  }

  /// Adds each link's term to its row's sum. A short row is added up in its order, wherever a run
  /// cuts it. Lanes are faster for a long one, and round less.
  void add_up(const T* column, T* sums) const {
    for (int row = 0; row < rows_;) {
      const int first = bounds_[row];
      const int length = bounds_[row + 1] - first;
      if (length >= 2 * sum_lanes) {
        sums[row++] += long_sum(column + first, length);
      } else if (links_.offsets == nullptr && row + together <= rows_ &&
                 bounds_[row + together] - first == together * links_.max_degree) {
        add_short_rows<together>(column + first, length, sums + row);
        row += together;
      } else {
        add_short_rows<1>(column + first, length, sums + row++);
      }
    }
  }

 private:
  static constexpr int sum_lanes = 32 / sizeof(T);
  static constexpr int together = 4;

  template <int Rows>
  static void add_short_rows(const T* terms, index_t length, T* sums) {
    T running[Rows];
    for (int r = 0; r < Rows; ++r) running[r] = sums[r];
#pragma GCC unroll 16
    for (index_t e = 0; e < 2 * sum_lanes; ++e) {
      if (e == length) break;
      for (int r = 0; r < Rows; ++r) running[r] += terms[r * length + e];
    }
    for (int r = 0; r < Rows; ++r) sums[r] = running[r];
  }

  static T long_sum(const T* terms, index_t length) {
    T running[sum_lanes] = {};
    index_t e = 0;
    for (; e + sum_lanes <= length; e += sum_lanes) {
#pragma GCC unroll 1
      for (int l = 0; l < sum_lanes; ++l) running[l] += terms[e + l];
    }
    T sum = 0;
    for (const T lane : running) sum += lane;
    add_short_rows<1>(terms + e, length - e, &sum);
    return sum;
  }

  static bool are_consecutive(const int* sources) {
    if (sources[lanes - 1] - sources[0] != lanes - 1) return false;
    int apart = 0;
#pragma GCC unroll 1
    for (int l = 0; l < lanes; ++l) apart |= sources[l] - sources[0] - l;
    return apart == 0;
  }

  const adjacency<T>& links_;
  int node_;
  index_t slot_;
  int count_;
  int rows_ = 1;
  int bounds_[tuning::cpu_tile + 1];  ///< Where each row begins in a column, and the last ends.
  int unlisted_[tuning::cpu_tile];
};

}  // namespace rhodes::detail
