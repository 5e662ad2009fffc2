// Finding where an event's function g changes sign. An event takes place where g reaches zero, or
// at the last time before it has passed it, so that the state there is not beyond a wall.
#pragma once

#include <rhodes/methods/driver.hpp>

namespace rhodes::detail {

/// A rate is taken over this share of a step.
template <real T>
inline constexpr double rate_probe = sizeof(T) == sizeof(float) ? 0x1p-6 : 0x1p-10;

/// The rate of g, from `later(ahead)`, its value that far along the state's slope. With `insist`,
/// a probe that rounding swallows is lengthened.
template <real T, class Later>
RHODES_INLINE double rate_of(double g, double dt, bool insist, const Later& later) {
  double ahead = rate_probe<T> * dt;
  double change = later(ahead) - g;
  for (int turn = 0; insist && change == 0 && turn < 3; ++turn) {
    ahead *= 32;
    change = later(ahead) - g;
  }
  return change / abs(ahead);
}

/// Times this close count as one.
RHODES_INLINE bool coincide(double a, double b) { return abs(a - b) <= 16 * time_slack(a, b); }

RHODES_INLINE int sign_of(double value, int if_zero) {
  return value > 0 ? 1 : value < 0 ? -1 : if_zero;
}

/// What is known of g at one time.
struct watch {
  double time = no_number;
  double value = no_number;
  double rate = 0;  ///< In the direction of the solve.
  /// Just after its event, a value this small counts as zero. It is negative at other times.
  double residual = -1;
  int side = 0;

  /// The time at which to rearm it. The gap around a time to stop at thus belongs to the next step.
  [[nodiscard]] RHODES_INLINE double time_or(double now) const { return is_nan(time) ? now : time; }
  [[nodiscard]] RHODES_INLINE bool is_left_for(double g) const {
    return g == 0 ? side * value > 0 : side * g < 0;
  }

  /// At the end of a step that starts here.
  [[nodiscard]] RHODES_FN watch after(const time_grid& step, double g, double slope) const {
    if (coincide(step.origin, step.end)) return {step.end, g, slope, residual, side};
    return {step.end, g, slope, -1, sign_of(g, is_left_for(0) ? sign_of(slope, 0) : side)};
  }

  /// At the same time, once the state or the model may have been changed. A jump across zero is
  /// no event. A g that is zero is on the side that it is heading for.
  [[nodiscard]] RHODES_FN watch rearmed(double t, double g, double slope, crossing wanted) const {
    if (g == value && residual < 0 && side != 0) return {t, g, slope, -1, side};
    const int usual = side != 0 ? side : -static_cast<int>(wanted);
    // A solve may start where an event ended another.
    const double noise = is_nan(time) ? 16 * time_slack(t, t) * abs(slope) : max(residual, 0.0);
    if (abs(g) <= noise) return {t, g, slope, noise, sign_of(slope, usual)};
    return {t, g, slope, -1, sign_of(g, usual)};
  }
};

/// How a step came to an event, in the units of g.
struct approach {
  double swing = 0;  ///< About how far g was from zero before.
  double scale = 0;  ///< The same, or how far it would have gone on.
  double step = 0;
};

/// One step of one g.
struct watched_step {
  watch before;
  watch after;
  time_grid step;
  crossing wanted;

  /// Whether `locate` may find something.
  [[nodiscard]] RHODES_FN bool is_suspect() const {
    if (before.side == 0 || coincide(step.origin, step.end)) return false;
    return ends_differ() ? wants(before.side) : dip() > 0;
  }

  /// Gives the times of the wanted crossings, of which there are at most two, and their count.
  /// `g(t)` is evaluated on the interpolant.
  template <class Function>
  RHODES_FN int locate(const Function& g, double (&times)[2]) const {
    if (!is_suspect()) return 0;
    double ends[3] = {step.origin, step.end, step.end};
    if (!ends_differ()) {
      ends[1] = step.at(0, dip());
      if (!(before.side * g(ends[1]) < 0)) return 0;
    }
    int count = 0;
    for (int part = 0; part < (ends_differ() ? 1 : 2); ++part) {
      const int side = part == 0 ? before.side : -before.side;
      if (wants(side)) times[count++] = bisect(g, side, ends[part], ends[part + 1]);
    }
    return count;
  }

  /// The watch at time `cut`, where the step is cut short and g is `g`. `found` is the first time
  /// that `locate` gave, or NaN.
  [[nodiscard]] RHODES_FN watch cut_at(double cut, double g, double found) const {
    if (coincide(found, cut)) return {cut, g, 0, 2 * abs(g), sign_of(g, before.side)};
    const bool is_to_come = ends_differ() && (found - cut) * step.dt > 0;
    if (is_to_come) return {cut, g, 0, -1, before.side};
    return before.after(one_step(step.origin, cut), g, 0);
  }

  [[nodiscard]] RHODES_FN approach approach_to(double t) const {
    const double swing = abs(before.value) + abs(before.rate * (t - step.origin));
    return {swing, max(swing, abs(after.value)), abs(step.dt)};
  }

 private:
  [[nodiscard]] RHODES_FN bool ends_differ() const { return before.is_left_for(after.value); }
  [[nodiscard]] RHODES_FN bool wants(int leaving) const {
    return static_cast<int>(wanted) != leaving;
  }

  // Where in the step the cubic through g's ends and rates is lowest, if it comes near zero there;
  // else 0. Two crossings in one step would not show at its ends.
  [[nodiscard]] RHODES_FN double dip() const {
    const double scale = before.side * abs(step.dt);
    const double first = before.side * before.value;
    const double last = before.side * after.value;
    const double c1 = scale * before.rate;
    const double c2 = 3 * (last - first) - 2 * c1 - scale * after.rate;
    const double c3 = last - first - c1 - c2;
    const double root = sqrt(c2 * c2 - 3 * c3 * c1);
    const double theta = c2 > 0 ? -c1 / (c2 + root) : (root - c2) / (3 * c3);
    if (is_nan(theta) || theta <= 0 || theta >= 1) return 0;
    const double lowest = first + theta * (c1 + theta * (c2 + theta * c3));
    return lowest < 0.05 * max(first, last) ? theta : 0;
  }

  // A g that starts at zero has its event where it leaves zero, and any other where it arrives.
  template <class Function>
  RHODES_FN double bisect(const Function& g, int side, double near, double far) const {
    bool far_is_zero = far == step.end && after.value == 0;
    for (int turn = 0; turn < 80; ++turn) {
      const double middle = near + (far - near) / 2;
      if (middle == near || middle == far) break;
      const double height = side * g(middle);
      const bool is_past = height < 0 || (height == 0 && before.value != 0);
      (is_past ? far : near) = middle;
      if (is_past) far_is_zero = height == 0;
    }
    return far_is_zero ? far : near;
  }
};

/// Notices when an event comes ever faster, as a bouncing ball's does.
template <real T>
struct event_pace {
  double last = 0;
  double longest = 0;
  double largest = 0;
  int hurried = -1;  ///< Negative before the first event.

  RHODES_FN bool accumulates(double t, const approach& came) {
    // Rounding alone keeps a ball chattering at about the root of the precision.
    constexpr bool single = sizeof(T) == sizeof(float);
    constexpr double shrinkage = single ? 2e-3 : 1e-6;
    const double gap = abs(t - last);
    const bool is_unresolved =
        hurried >= 0 && (coincide(t, last) || gap <= (single ? 0x1p-20 : 0x1p-46) * came.step);
    longest = max(longest, max(gap, came.step));
    largest = max(largest, came.scale);
    // A burst of spikes is as quick, but keeps its height.
    const bool is_hurried = gap <= shrinkage * longest && came.swing <= shrinkage * largest;
    hurried = is_hurried ? max(hurried, 0) + 1 : 0;
    last = t;
    return is_unresolved || hurried >= 16;
  }
};

}  // namespace rhodes::detail
