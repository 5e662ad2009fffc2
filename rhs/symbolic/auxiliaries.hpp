// A text's auxiliary fields at walls.
#pragma once

#include <rhodes/rhs/stencil/boundary_trial.hpp>
#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// Writes out, where it is used, each auxiliary field whose value is wanted and that no boundary
/// names. It then has its true value at a wall, as any expression has. The passes must be in order.
void inline_fields(written_model& model, const std::function<bool(id)>& is_wanted);

bool has_own_boundary(const written_model& model, const std::string& field);

/// The place of a variable or an auxiliary field among all fields.
int field_number(const written_model& model, symbol name);

/// A term's value, or NaN, with the simplest difference of the same symmetry for each operator.
double value_on_trial(const written_model& model, id root, int dimensions,
                      const boundary_trial& values);

}  // namespace rhodes::detail::symbolic
