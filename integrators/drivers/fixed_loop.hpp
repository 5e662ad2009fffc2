#pragma once

#include <rhodes/integrators/drivers/trajectory.hpp>

namespace rhodes::detail {

struct stability_watch {
  bool wanted;     ///< The steps must then be those of the trajectory's method.
  double largest;  ///< The starting state's largest magnitude.
};

/// How far an interval has come. A resumed interval cuts its runs where an unbroken one would.
struct fixed_progress {
  step_driver driver{};     ///< For the origin of the steps, and the time.
  index_t longest_run = 0;  ///< 0 before the interval's first run.
  index_t next_run = 0;
  double bound = 0;
  index_t checked_at = 0;  ///< The step of the last check of stability, in any interval.

  /// All but the driver.
  void serialize(const archive& ar) {
    ar("longest_run", longest_run);
    ar("next_run", next_run);
    ar("bound", bound);
    ar("checked_at", checked_at);
  }
};

/// Takes the rest of an interval's fixed steps, in long runs.
template <real T>
void run_fixed(trajectory<T>& run, fixed_stepper<T>& method, const step_limits& interval,
               const stability_watch& watch, fixed_progress& so_far);

}  // namespace rhodes::detail
