#pragma once

#include <rhodes/expressions/graph.hpp>

namespace rhodes::detail::symbolic {

/// Whether swapping a term's two ends changes nothing at a few trial values.
bool is_symmetric(const terms& all, id root);

}  // namespace rhodes::detail::symbolic
