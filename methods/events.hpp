#pragma once

#include <rhodes/core/ending.hpp>
#include <rhodes/core/math.hpp>

namespace rhodes {

/// The sign changes that are an event, in the direction in which the solve runs.
enum class crossing : int { falling = -1, any = 0, rising = 1 };

/// What sets an event off. A `crossing` converts to one.
struct trigger {
  enum class form : int { value, comparison, schedule };

  RHODES_FN constexpr trigger(crossing wanted = crossing::any, form which = form::value)
      : direction(wanted), kind(which) {}
  RHODES_FN constexpr trigger(crossing wanted, form which, bool ends, bool at_zero, bool of_time)
      : direction(wanted), kind(which), stops(ends), holds_at_zero(at_zero), is_deadline(of_time) {}

  crossing direction;
  form kind;
  bool stops = false;  ///< It is known to end the solve.
  // The rest is for a comparison.
  bool holds_at_zero = false;
  bool is_deadline = false;  ///< It depends on time, and on nothing else that moves.
};

/// The comparison g > 0, as it becomes true. Unlike a rising crossing, it is also tested at the
/// start and after each action.
inline constexpr trigger becomes_positive{crossing::rising, trigger::form::comparison};
/// For a system's event whose times come from the equations' `next_time`.
inline constexpr trigger scheduled{crossing::any, trigger::form::schedule};

/// The times `first`, `first + every` and so on, up to `last`.
struct schedule {
  double first = 0;
  double every = 0;
  double last = detail::infinity;

  /// The nearest of them after `t`, in a `direction` of 1 or -1; infinite if there is none, and NaN
  /// unless `every` is positive.
  [[nodiscard]] RHODES_FN double after(double t, double direction = 1) const {
    if (!(every > 0)) return detail::no_number;
    const double most = ::floor((last - first) / every + 1e-9);
    double k = ::floor((t - first) / every) - direction;
    k = direction > 0 ? max(k, 0.0) : min(k + 1, most);
    for (int turn = 0; turn < 4 && direction * (::fma(k, every, first) - t) <= 0; ++turn)
      k += direction;
    return k < 0 || k > most ? direction * detail::infinity : ::fma(k, every, first);
  }
};

namespace detail {

/// The same as `schedule::after`, for `count` times in rising order.
RHODES_INLINE double next_listed(const double* times, index_t count, double t, double direction) {
  index_t low = 0;
  for (index_t high = count; low < high;) {
    const index_t middle = (low + high) / 2;
    if (direction > 0 ? times[middle] <= t : times[middle] < t)
      low = middle + 1;
    else
      high = middle;
  }
  if (direction > 0) return low < count ? times[low] : infinity;
  return low > 0 ? times[low - 1] : -infinity;
}

/// Adds a time to a list whose `next` after t is known. One that is there already gives NaN.
RHODES_INLINE double next_with(double next, double time, double t, double direction) {
  if (direction * time <= direction * t || is_nan(next)) return next;
  if (time == next) return no_number;
  return direction * next < direction * time ? next : time;
}

}  // namespace detail

/// One event that took place.
struct event_record {
  index_t member = 0;
  int event = 0;      ///< Its place in the options' list, or in the equations'.
  index_t index = 0;  ///< Which of the things that it watches, such as a node.
  double time = 0;
};

}  // namespace rhodes
