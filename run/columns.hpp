// What a row of the result holds.
#pragma once

#include <rhodes/run/description.hpp>

#include <rhodes/io/result_writer.hpp>

namespace rhodes::run {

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

/// `model` is what `any` holds.
template <real T>
columns<T> columns_of(const any_model& any, rhs<T>& model, const description& job);

/// Adds the model's name and text, the seed and the command. `definition` may be null.
void describe_run(result_layout& layout, const description& job, const std::string& model,
                  const model_definition* definition);

}  // namespace rhodes::run
