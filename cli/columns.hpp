// What a row of the result holds.
#pragma once

#include "run.hpp"

#include <rhodes/io/result_writer.hpp>

namespace rhodes::cli {

/// It refers to the model that it was made from.
template <real T>
struct columns {
  result_layout layout;
  using piece_taker = std::function<void(index_t first, std::span<const T>)>;

  /// Hands rank 0 the state, or else the chosen fields, piece after piece.
  std::function<void(const snapshot<T>&, const piece_taker&)> pieces{};
  bool has_fields = false;
  /// In their place.
  std::function<std::vector<double>(const snapshot<T>&)> observed{};

  [[nodiscard]] bool hold_state() const { return !has_fields && !observed; }
  /// Calls `write` with the values of the row, of which other ranks than 0 may have none.
  void row(const snapshot<T>& saved, const auto& write) const {
    if (observed) return write(observed(saved));
    std::vector<T> all;
    pieces(saved, [&all](index_t /*first*/, std::span<const T> values) {
      all.insert(all.end(), values.begin(), values.end());
    });
    write(all);
  }
  [[nodiscard]] std::vector<double> numbers(const snapshot<T>& saved) const {
    std::vector<double> all;
    row(saved, [&all](const auto& values) { all.assign(values.begin(), values.end()); });
    return all;
  }
};

/// `topology` is null but for a network.
template <real T>
columns<T> columns_of(rhs<T>& model, const graph* topology, const run_description& job);

/// Adds the model's name, the seed and the command.
void describe_run(result_layout& layout, const run_description& job);
/// To come before "on the" and the device; empty for one process.
std::string on_ranks(const run_description& job);
/// For the closing summary; empty if the rows went to standard output.
std::string output_summary(const run_description& job, index_t rows);

}  // namespace rhodes::cli
