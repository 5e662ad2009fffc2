#pragma once

#include <rhodes/rhs/stencil/boundaries.hpp>
#include <rhodes/rhs/stencil/grid.hpp>
#include <rhodes/rhs/stencil/program.hpp>

namespace rhodes::detail {

/// The rule for every field, boundary and layer, by `rule_number`. Throws `input_error` for
/// boundaries that do not fit each other, the grid or the equations.
template <real T>
std::vector<ghost_rule<T>> ghost_rules(const grid& cells, const stencil_program<T>& program,
                                       const stencil_options& options);

}  // namespace rhodes::detail
