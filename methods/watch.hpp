// What is known of an event's function g between steps, and whether the event is due there.
#pragma once

#include <rhodes/methods/driver.hpp>

namespace rhodes::detail {

/// A rate is taken over this share of a step.
template <real T>
inline constexpr double rate_probe = sizeof(T) == sizeof(float) ? 0x1p-6 : 0x1p-10;

/// The rate of g, from `later(ahead)`, its value that far along the state's derivative. With
/// `insist` its sign counts, so the probe starts short of any turn of g, and grows while rounding
/// swallows it.
template <real T, class Later>
RHODES_INLINE double rate_of(double g, double dt, bool insist, const Later& later) {
  double ahead = rate_probe<T> * (insist ? rate_probe<T> : 1) * dt;
  for (int turn = 0;; ++turn, ahead *= 32) {
    const double change = later(ahead) - g;
    if (!insist || change != 0 || turn == 5) return change / abs(ahead);
  }
}

/// Times this close count as one.
RHODES_INLINE bool coincide(double a, double b) { return abs(a - b) <= 16 * time_slack(a, b); }

/// A save at an event shows the state before its action. This is the last time that counts as at
/// an event at the driver's `t`: a deadline that is moved again and again gathers rounding.
RHODES_INLINE double last_save_at(double t, const step_driver& driver,
                                  const step_limits& interval) {
  const double roundings = 16 + static_cast<double>(driver.steps) / 8;
  return t + interval.direction * roundings * time_slack(t, t);
}

/// Whether the time that a schedule has `pending` has come.
RHODES_INLINE bool is_now(double pending, double now, const step_limits& interval) {
  return is_finite(pending) && (coincide(pending, now) || interval.reaches(now, pending));
}

RHODES_INLINE int sign_of(double value, int if_zero) {
  return value > 0 ? 1 : value < 0 ? -1 : if_zero;
}

enum class due : int {
  no,
  yes,
  /// A comparison holds at the start. It takes place if it is a reset, or stops the solve.
  if_reset,
  /// The same for a deadline. It never takes place late, so its action must not move it.
  past
};

/// For `if_reset`: whether g, as the action would leave it, makes the comparison false.
RHODES_INLINE bool is_reset(const trigger& how, double g) {
  return g < 0 || (g == 0 && !how.holds_at_zero);
}

struct watch {
  double time = no_number;
  double value = no_number;  ///< For a schedule, the last time that it acted.
  double rate = 0;           ///< In the direction of the solve.
  /// Just after its event, a value this small counts as zero. It is negative at other times.
  double residual = -1;
  int side = 0;  ///< A comparison's is 1 while it holds.

  [[nodiscard]] RHODES_INLINE bool is_left_for(double g) const {
    return g == 0 ? side * value > 0 : side * g < 0;
  }

  /// At the end of a step that starts here.
  [[nodiscard]] RHODES_FN watch after(const time_grid& step, double g, double dxdt) const {
    if (coincide(step.origin, step.end) || abs(g) <= residual)
      return {step.end, g, dxdt, residual, side};
    return {step.end, g, dxdt, -1, sign_of(g, is_left_for(0) ? sign_of(dxdt, 0) : side)};
  }

  /// Brings it to the start of `step`, where the state or the model may have been changed, and time
  /// may have crossed a switch. `g(t, ahead)` is the value that far along the state's derivative.
  template <real T, class Function>
  RHODES_FN due rearm(const trigger& how, const time_grid& step, const step_limits& interval,
                      const Function& g) {
    const double t = step.origin;
    const double now = g(t, 0);
    const double dxdt = rate_of<T>(now, step.dt, true, [&](double ahead) { return g(t, ahead); });
    if (how.kind == trigger::form::value) {
      // A jump across zero is no event if an action made it, but is one if time did.
      const bool has_moved = !is_nan(time) && time != t;
      *this = resettled(t, has_moved ? g(time, 0) : now, dxdt, how.direction);
      if (!has_moved) return due::no;
      const int left = abs(now) > residual && is_left_for(now) ? side : 0;
      value = now;
      side = left != 0 ? -left : side;
      return left != 0 && static_cast<int>(how.direction) != left ? due::yes : due::no;
    }
    if (is_nan(time) && how.is_deadline) return start_deadline(t, now, dxdt, how, interval, g);
    return retested(t, now, dxdt, how);
  }

  /// The time at which a schedule next acts, or infinity. `next_time(t)` is its first after t. It
  /// does not act at the end of a solve, since the next solve starts there.
  RHODES_ANY_CALLER
  template <class NextTime>
  [[nodiscard]] RHODES_FN double pending(double t, const step_limits& interval,
                                         const NextTime& next_time) const {
    const double just_before = t - interval.direction * (16 * time_slack(t, t) + 1e-300);
    const bool has_acted = interval.reaches(value, just_before) && coincide(value, t);
    const double next = next_time(has_acted ? value : just_before);
    return is_finite(next) && coincide(next, interval.last) ? interval.direction * infinity : next;
  }

 private:
  [[nodiscard]] RHODES_FN double noise(double t, double dxdt) const {
    // A solve may start where an event ended another.
    return is_nan(time) ? 16 * time_slack(t, t) * abs(dxdt) : max(residual, 0.0);
  }

  // A g that is zero is on the side that it is heading for.
  [[nodiscard]] RHODES_FN watch resettled(double t, double g, double dxdt, crossing wanted) const {
    if (g == value && residual < 0 && side != 0) return {t, g, dxdt, -1, side};
    const int usual = side != 0 ? side : -static_cast<int>(wanted);
    if (abs(g) <= noise(t, dxdt)) return {t, g, dxdt, noise(t, dxdt), sign_of(dxdt, usual)};
    return {t, g, dxdt, -1, sign_of(g, usual)};
  }

  template <class Function>
  RHODES_FN due start_deadline(double t, double now, double dxdt, const trigger& how,
                               const step_limits& interval, const Function& g) {
    const double near = 16 * time_slack(t, min(1.0, abs(interval.last - t))) * interval.direction;
    bool holds[2] = {};
    for (int k = 0; k < 2; ++k) holds[k] = !is_reset(how, g(k == 0 ? t - near : t + near, 0));
    *this = {t, now, dxdt, holds[1] && now <= 0 ? -2 * now : -1, holds[1] ? 1 : -1};
    return !holds[1] ? due::no : holds[0] ? due::past : due::yes;
  }

  RHODES_FN due retested(double t, double g, double dxdt, const trigger& how) {
    const bool is_first = is_nan(time);
    const bool held = side > 0;
    const double edge = max(noise(t, dxdt), 16 * time_slack(t, t) * abs(dxdt));
    const bool is_at_edge = abs(g) <= edge;
    const bool is_untouched = held && g == value && residual < 0;
    const bool holds =
        is_untouched ||
        (is_at_edge && dxdt != 0 ? dxdt > 0 : !is_reset(how, g) && (!is_at_edge || !held));
    *this = {t, g, dxdt, is_at_edge ? edge : -1, holds ? 1 : -1};
    if (!holds || held) return due::no;
    const bool is_entering = is_at_edge && dxdt > 0;
    return is_first && !is_entering ? due::if_reset : due::yes;
  }
};

/// How a step came to an event, in the units of g.
struct approach {
  double swing = 0;  ///< About how far g was from zero before.
  double scale = 0;  ///< The same, or how far it would have gone on.
  double step = 0;   ///< 0 for an event that was due between steps.
  /// 1 if it never was further from zero than rounding, and has an action that changes the state.
  stl::int64_t chatters = 0;
};

/// Notices when an event comes ever faster, as a bouncing ball's does.
template <real T>
struct event_pace {
  /// The most times that actions may set one event off at one instant.
  static constexpr int max_in_cascade = 100;

  double last = 0;
  double longest = 0;
  double largest = 0;
  int hurried = -1;  ///< Negative before the first event.

  RHODES_FN bool accumulates(double t, const approach& came) {
    if (came.step == 0) {
      hurried = coincide(t, last) ? hurried + 1 : 0;
      last = t;
      return hurried >= max_in_cascade;
    }
    // Rounding alone keeps a ball chattering at about the root of the precision.
    constexpr bool single = sizeof(T) == sizeof(float);
    constexpr double shrinkage = single ? 2e-3 : 1e-6;
    const double gap = abs(t - last);
    const bool is_unresolved =
        hurried >= 0 && (coincide(t, last) || gap <= (single ? 0x1p-20 : 0x1p-46) * came.step);
    longest = max(longest, max(gap, came.step));
    largest = max(largest, came.scale);
    // A burst of spikes is as quick, but keeps its height.
    const bool is_hurried =
        came.chatters != 0 || (gap <= shrinkage * longest && came.swing <= shrinkage * largest);
    hurried = is_hurried ? max(hurried, 0) + 1 : 0;
    last = t;
    return is_unresolved || hurried >= 16;
  }
};

}  // namespace rhodes::detail
