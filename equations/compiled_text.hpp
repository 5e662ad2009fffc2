#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/symbolic/programs.hpp>

namespace rhodes::detail {
struct twin_plan;
}

namespace rhodes::detail::symbolic {

/// It must outlive all that is made from it.
struct compiled_text {
  written_model model;
  jit_modules code{};
  /// The twins of what was last saved, so that a further run finds them compiled.
  std::mutex guard{};
  std::string last_saved{};
  std::shared_ptr<const twin_plan> twins{};
};

/// The located events of a network or a stencil, which watch each site or edge and act where the
/// state is. `model` has parameters, and must outlive them.
template <real T>
std::vector<event> site_events_of(compiled_text& from, rhs<T>& model);

}  // namespace rhodes::detail::symbolic
