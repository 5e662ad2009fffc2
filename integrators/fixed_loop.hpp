#pragma once

#include <rhodes/integrators/trajectory.hpp>

namespace rhodes::detail {

struct stability_watch {
  bool wanted;     ///< The steps must then be those of the trajectory's method.
  double largest;  ///< The starting state's largest magnitude.
};

/// Takes a leg's fixed steps in long runs.
template <real T>
void run_fixed(trajectory<T>& run, fixed_stepper<T>& method, const step_limits& leg,
               const stability_watch& watch);

}  // namespace rhodes::detail
