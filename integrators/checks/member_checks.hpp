// The checks of stability.hpp and resolution.hpp, for all members of a batch at once. A member that
// does not pass ends alone.
#pragma once

#include <rhodes/integrators/drivers/batch_driver.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes::detail {

template <real T>
struct checked_batch {
  rhs<T>& model;
  batch_driver<T>* driver;  ///< It may be null.
  const member_run<T>& run;
  bool has_results = false;  ///< The states are final, and no noise feeds their fast modes.
};

template <real T>
void end_unstable_members(const checked_batch<T>& batch, const method_spec& method);

/// `start` is the time at which the members began.
template <real T>
void end_unresolved_members(const checked_batch<T>& batch, const solve_options& options,
                            double start);

}  // namespace rhodes::detail
