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

/// Of a field to one number, for `members` from `place` on, whose terms and results lie `stride`
/// apart.
template <real T>
struct reduction {
  pass_kind kind;
  view<const T> terms;
  index_t open_cells;  ///< Which a mean is over.
  T* result;
  index_t place;
  index_t members;
  index_t stride;
};

/// It works in double and in a fixed order, and leaves the result in the context's memory.
template <real T>
class field_reducer {
 public:
  field_reducer() = default;
  field_reducer(const context& ctx, index_t cells, index_t members);

  /// Over all ranks, and it then waits.
  void run(const context& ctx, const reduction<T>& job) const;

 private:
  index_t room_ = 0;
  buffer<double> partial_;
};

}  // namespace rhodes::detail
