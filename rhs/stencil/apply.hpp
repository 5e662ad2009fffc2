// Runs compiled applies.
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

/// Those of a member on the GPU, without noise or cuts.
template <real T>
index_t blocks_of_apply(const compiled_apply<T>& apply, apply_arguments<T> arguments);

}  // namespace rhodes::detail
