// What a model's terms need of its passes and its edge sums, and in which order.
#pragma once

#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// The name of a pass with this value, which is added unless there is one.
id pass_for(written_model& model, pass_kind kind, id value);

/// The names of all passes and edge sums that `roots` depend on, each after those that it depends
/// on itself. Throws `parse_error` for one that depends on itself.
std::vector<symbol> filled_for(const written_model& model, std::span<const id> roots);
/// `roots`, and the values of those.
std::vector<id> with_filled(const written_model& model, std::vector<id> roots);
uses uses_of(const written_model& model, std::span<const id> roots);

/// Puts the passes in that order, and drops the internal ones that f does not need.
void order_passes(written_model& model);

/// Calls `change` for each term of f: derivatives, edge sums and passes.
void change_equations(written_model& model, const std::function<id(id)>& change);

/// f then reads each variable as if it were within its bounds, and holds it still at a bound that
/// it would cross.
void project_on_bounds(written_model& model);
id within_bounds(terms& all, const written_bounds& limits, id value);

}  // namespace rhodes::detail::symbolic
