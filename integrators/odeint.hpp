// <rhodes/odeint.hpp>: Boost.Odeint on `rhodes::state` and, under nvcc, on `thrust::device_vector`.
// Include the Odeint steppers that you use beside it.
#pragma once

#include <rhodes/integrators/fused_stepper.hpp>
#include <rhodes/integrators/odeint/stepping.hpp>
#include <rhodes/integrators/solve.hpp>

#ifdef __CUDACC__
#include <rhodes/integrators/odeint/thrust_traits.hpp>
#endif

namespace rhodes {

/// `solve` with a fresh copy of an Odeint stepper on `state<T>`, in place of `options.method`. A
/// plain stepper takes fixed steps, and an error stepper runs under Rhodes's controller. A
/// controlled or dense-output stepper keeps its own tolerances.
template <class Stepper, real T, class State>
  requires requires { typename Stepper::stepper_category; }
solve_result<T> solve(const Stepper& stepper, rhs<T>& model, State&& x, time_span span,
                      const solve_options& options = {},
                      const std::type_identity_t<observer<T>>& observe = {}) {
  static_assert(!std::is_same_v<Stepper, fused_stepper<T>>,
                "solve fuses stages by itself: name the method in the options");
  const detail::stepping<T> steps_by = detail::stepping_of<T>(stepper);
  return detail::solve_container<T>(model, x, span, options, observe, &steps_by);
}

}  // namespace rhodes
