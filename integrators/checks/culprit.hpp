#pragma once

#include <rhodes/integrators/drivers/trajectory.hpp>

namespace rhodes::detail {

/// A sentence on the value that a failing step of `dt` is most likely due to, with a space behind
/// it; or nothing. It overwrites `run.next()`.
template <real T>
std::string name_culprit(trajectory<T>& run, double dt);

/// The same for the first value of `run.next()` that is not finite.
template <real T>
std::string name_first_failure(const trajectory<T>& run);

}  // namespace rhodes::detail
