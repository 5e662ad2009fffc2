// The methods that are not given by a Butcher tableau alone, for any model.
#pragma once

#include <rhodes/integrators/steppers/steppers.hpp>
#include <rhodes/methods/splitting.hpp>

namespace rhodes::detail {

template <real T>
fixed_maker<T> low_storage_maker();

template <real T>
fixed_maker<T> symplectic_maker(const splitting& method);

/// Throws `input_error` unless, near `x`, the derivative of each half of the state depends on the
/// other half alone.
template <real T>
void require_separable(rhs<T>& model, view<const T> x, double t, const std::string& name);

template <real T>
adaptive_maker<T> rkc_maker(bool fixed);

inline constexpr index_t max_values_for_rosenbrock = 4096;

template <real T>
adaptive_maker<T> rosenbrock_maker();

}  // namespace rhodes::detail
