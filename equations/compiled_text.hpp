#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/symbolic/programs.hpp>

namespace rhodes::detail::symbolic {

/// It must outlive all that is made from it.
struct compiled_text {
  written_model model;
  jit_modules code{};
};

/// The events of a network or a stencil, which watch each site and act on the host. `model` has
/// parameters, and must outlive them.
template <real T>
std::vector<event> site_events_of(compiled_text& from, rhs<T>& model);

}  // namespace rhodes::detail::symbolic
