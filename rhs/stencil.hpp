// The stencil family: u' = cell(the fields around a cell), on a grid of one to three dimensions.
#pragma once

#include <rhodes/rhs/stencil/compile.hpp>
#include <rhodes/rhs/stencil/fluxes.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>

namespace rhodes {
inline namespace RHODES_COMPILER {

/// A stencil with your own equations, which docs/stencils.md describes. It runs on the GPU if its
/// file is compiled by nvcc.
template <class Equations, int Dimensions, real T = double>
class stencil_rhs : public stencil<T> {
 public:
  using equations_type = Equations;

  /// Throws `input_error` for a grid of other dimensions or smaller than the stencil, for
  /// boundaries that do not fit together, for an array of the wrong size, and for equations that
  /// read further than they declare.
  stencil_rhs(const context& ctx, const rhodes::grid& cells, const Equations& equations = {},
              const stencil_options& options = {})
      : stencil<T>(ctx, cells, detail::compile_stencil<Equations, Dimensions, T>(equations),
                   options) {}
};

}  // namespace RHODES_COMPILER
}  // namespace rhodes
