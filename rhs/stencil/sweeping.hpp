// Runs compiled sweeps, and reduces their results.
#pragma once

#include <rhodes/rhs/stencil/program.hpp>

namespace rhodes::detail {

template <real T>
void run_sweep(const context& ctx, const compiled_sweep<T>& sweep, sweep_arguments<T> arguments);

/// What leaves a reduction as it is.
double neutral_for(pass_kind kind);

/// Reduces a field to one number in the context's memory, in double and in a fixed order.
template <real T>
class field_reducer {
 public:
  field_reducer() = default;
  field_reducer(const context& ctx, index_t cells);

  /// A mean is over `open_cells`.
  void run(const context& ctx, pass_kind kind, view<const T> terms, index_t open_cells,
           T* result) const;

 private:
  buffer<double> partial_;
};

}  // namespace rhodes::detail
