// Runs compiled applies, and reduces their results.
#pragma once

#include <rhodes/rhs/stencil/program.hpp>

namespace rhodes::detail {

/// Planes that an apply leaves out at the ends of an axis: none, or as many as the stencil's
/// radius. The axis must then not wrap, and the list of boundary cells must leave them out too.
struct apply_cuts {
  int axis = 0;
  int low = 0;
  int high = 0;
};

template <real T>
void run_apply(const context& ctx, const compiled_apply<T>& apply, apply_arguments<T> arguments,
               apply_cuts cuts = {});

/// What leaves a reduction as it is.
double neutral_for(pass_kind kind);

/// Reduces a field to one number in the context's memory, in double and in a fixed order.
template <real T>
class field_reducer {
 public:
  field_reducer() = default;
  field_reducer(const context& ctx, index_t cells);

  /// Over all ranks, and it then waits. A mean is over `open_cells`.
  void run(const context& ctx, pass_kind kind, view<const T> terms, index_t open_cells,
           T* result) const;

 private:
  /// Down to the last few.
  [[nodiscard]] view<double> fold(const context& ctx, pass_kind kind, view<const T> terms) const;

  buffer<double> partial_;
};

}  // namespace rhodes::detail
