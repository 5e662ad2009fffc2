#pragma once

#include <rhodes/integrators/steppers/steppers.hpp>
#include <rhodes/rhs/model_kernels.hpp>

namespace rhodes::detail {

/// An explicit Runge-Kutta method with fused stages. `method` must outlive the result.
template <real T>
stepping<T> fused_stepping(const tableau& method);

/// The same with many steps per launch, for a model whose `plan_resident` gave
/// `plan`.
template <real T>
stepping<T> resident_stepping(const tableau& method, const resident_plan& plan);

}  // namespace rhodes::detail
