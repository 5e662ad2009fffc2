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
  events_accumulate,
  unresolved,  ///< The precision cannot hold the steps' changes.
  below_atol,  ///< A field regrows from values that the default tolerance left unresolved.
  overdue      ///< Only within a solve, which then throws `input_error`: see docs/events.md.
};

/// Whether it is one of those from `not_finite` on.
RHODES_FN constexpr bool is_failure(ending how) { return how >= ending::not_finite; }

}  // namespace rhodes
