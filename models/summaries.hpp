// Ready-made summaries for sweeps, named and defined as the observables of observables.hpp are.
// Many threads share a member's sites, in an order that depends on the field's length alone.
#pragma once

#include <rhodes/integrators/sweep/summary.hpp>

namespace rhodes::models::summaries {

/// "r".
template <real T>
summary<T> order_parameter(const rhs<T>& model);
template <real T>
summary<T> order_parameter(const rhs<T>& model, std::string_view x, std::string_view y);

/// "mean[field]", "min[field]" and "max[field]".
template <real T>
summary<T> mean(const rhs<T>& model, std::string_view field);
template <real T>
summary<T> minimum(const rhs<T>& model, std::string_view field);
template <real T>
summary<T> maximum(const rhs<T>& model, std::string_view field);

}  // namespace rhodes::models::summaries
