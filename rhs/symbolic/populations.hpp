#pragma once

#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// The variables whose slope is a multiple of their own value, as `layout` has them. One that can
/// only decay at a fixed rate is left out, unless an event watches it.
std::vector<std::string> populations_in(const written_model& model);

}  // namespace rhodes::detail::symbolic
