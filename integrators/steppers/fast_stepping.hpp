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

/// A `watched` step is fixed, and taken as an attempt that has no error.
enum class step_kind { fixed, watched, adaptive };

trip_request trips_of(const tableau& given, step_kind kind);

/// For a model whose `plan_trips` gave `plan` for such steps. Other kinds take fused stages.
template <real T>
stepping<T> trip_stepping(const tableau& method, step_kind kind, const planned_trips<T>& plan);

}  // namespace rhodes::detail
