#pragma once

#include <rhodes/rhs/stencil/fluxes.hpp>
#include <rhodes/rhs/stencil/passes.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>

namespace rhodes::models {

/// A `stencil_rhs` whose kernels are in the library, so it runs on the GPU from any compiler. It
/// takes a grid of any dimensions, up to the equations' `max_dimensions` if they have one.
template <class Equations, real T>
class built_in_stencil : public stencil<T> {
 public:
  using equations_type = Equations;

  built_in_stencil(const context& ctx, const rhodes::grid& cells, const Equations& equations = {},
                   const stencil_options& options = {});
};

}  // namespace rhodes::models
