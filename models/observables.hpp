// Ready-made observables. Their kernels are in the library. A field is named as in the model's
// layout; each function throws `input_error` for one that the model lacks.
#pragma once

#include <rhodes/integrators/observables.hpp>

namespace rhodes::models {

/// "r" and "psi", where r exp(i psi) is the mean of exp(i phase). The phase is the first field.
template <real T>
observable<T> order_parameter(const rhs<T>& model);

/// The same for points in a plane, whose phase is atan2(y, x).
template <real T>
observable<T> order_parameter(const rhs<T>& model, std::string_view x, std::string_view y);

/// "mean[field]", "min[field]" and "max[field]". They leave out the cells that a mask does.
template <real T>
observable<T> mean(const rhs<T>& model, std::string_view field);
template <real T>
observable<T> minimum(const rhs<T>& model, std::string_view field);
template <real T>
observable<T> maximum(const rhs<T>& model, std::string_view field);

}  // namespace rhodes::models
