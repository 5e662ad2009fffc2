#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes {

/// How a solve, or a member of a sweep, ended. Where a member has one of the failures, a solve
/// throws `solve_error`.
enum class ending : int {
  reached,  ///< The end of the interval.
  event,
  steady,
  cancelled,
  not_finite,
  step_too_small,
  too_many_steps,
  unstable,
  events_accumulate
};

RHODES_FN constexpr bool is_failure(ending how) { return how >= ending::not_finite; }

/// The sign changes that are an event, in the direction in which the solve runs.
enum class crossing : int { falling = -1, any = 0, rising = 1 };

/// One event that took place.
struct event_record {
  index_t member = 0;
  int event = 0;      ///< Its place in the options' list, or in the equations'.
  index_t index = 0;  ///< Which of the things that it watches, such as a node.
  double time = 0;
};

}  // namespace rhodes
