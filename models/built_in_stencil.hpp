#pragma once

#include <rhodes/rhs/stencil/fluxes.hpp>
#include <rhodes/rhs/stencil/passes.hpp>

#ifndef __CUDACC_RTC__
#include <rhodes/rhs/stencil/stencil.hpp>
#endif

namespace rhodes::models {

#ifdef __CUDACC_RTC__
template <class Equations, real T>
class built_in_stencil;
#else
/// A `stencil_rhs` whose GPU code is compiled at first use, so it runs there from any compiler. It
/// takes a grid of any dimensions, up to the equations' `max_dimensions` if they have one.
template <class Equations, real T>
class built_in_stencil : public stencil<T> {
 public:
  using equations_type = Equations;

  built_in_stencil(const context& ctx, const rhodes::grid& cells, const Equations& equations = {},
                   const stencil_options& options = {});
};
#endif

}  // namespace rhodes::models
