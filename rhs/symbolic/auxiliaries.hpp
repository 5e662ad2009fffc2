// A text's auxiliary fields at walls.
#pragma once

#include <rhodes/rhs/stencil/boundary_trial.hpp>
#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// With each auxiliary field that has no operator, and that none of `walls` names, written out
/// where it is used. It then has its true value at a wall, as any expression has.
written_model with_plain_fields_inlined(written_model model, const std::vector<boundary>& walls);

/// The place of a variable or an auxiliary field among all fields.
int field_number(const written_model& model, symbol name);

/// A term's value, or NaN, with the simplest difference of the same symmetry for each operator.
double value_on_trial(const written_model& model, id root, int dimensions,
                      const boundary_trial& values);

}  // namespace rhodes::detail::symbolic
