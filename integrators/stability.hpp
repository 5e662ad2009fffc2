// An unstable step gives garbage long before it gives infinity. This finds it from the largest
// eigenvalue of f's Jacobian.
#pragma once

#include <rhodes/integrators/trajectory.hpp>

namespace rhodes::detail {

enum class scrutiny {
  glance,   ///< Stops after a few evaluations unless fast modes stand out in f.
  thorough  ///< Also finds those that have not grown yet.
};

/// How far from zero `method` is stable along the negative real axis, or the imaginary one.
double stable_reach(const tableau& method, bool imaginary);

/// Fails the run if steps of `dt` are unstable at its current state. It overwrites `next()`.
template <real T>
void check_stability(trajectory<T>& run, const guarded_stepper<T>& stepper, double dt,
                     scrutiny depth);

}  // namespace rhodes::detail
