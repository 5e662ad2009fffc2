// The part of `plan` that decides how a sweep's members run.
#pragma once

#include <rhodes/integrators/plan.hpp>

namespace rhodes::detail {

/// `plan_solve(may_stay, sweep)` gives the plan of the steps, with or without the resident path.
template <real T>
run_plan<T> plan_sweep(rhs<T>& model, const solve_options& options, const sweep_shape& sweep,
                       const std::function<run_plan<T>(bool, const sweep_shape&)>& plan_solve);

}  // namespace rhodes::detail
