// What a row of the result holds, and what its columns are called.
#pragma once

#include "run.hpp"

#include <rhodes/rhs/stencil/stencil.hpp>

namespace rhodes::cli {

/// It refers to the model and the graph that it was made from.
template <real T>
struct columns {
  index_t count;
  std::function<std::string(index_t)> name;
  /// With neither of these two, a row holds the state.
  std::function<std::vector<T>(const snapshot<T>&)> fields{};
  std::function<std::vector<double>(const snapshot<T>&)> observed{};

  /// Calls `write` with the values of the row.
  void row(const snapshot<T>& saved, const auto& write) const {
    if (observed) return write(observed(saved));
    write(fields ? fields(saved) : saved.to_host());
  }
};

template <real T>
columns<T> network_columns(const rhs<T>& model, const graph& topology);
/// `chosen` names fields to write in place of the state.
template <real T>
columns<T> field_columns(stencil<T>& model, const std::vector<std::string>& chosen);
template <real T>
columns<T> observed_columns(const rhs<T>& model, const run_description& job);

}  // namespace rhodes::cli
