// Finding where an event's function g changes sign. An event takes place at the last time at which
// g still has its old sign, so a state never passes a wall.
#pragma once

#include <rhodes/methods/driver.hpp>

namespace rhodes::detail {

/// A rate is taken over this share of a step.
inline constexpr double rate_probe = 0x1p-10;

/// Times this close count as one.
RHODES_INLINE bool coincide(double a, double b) { return abs(a - b) <= 16 * time_slack(a, b); }

RHODES_INLINE int sign_of(double value, int if_zero) {
  return value > 0 ? 1 : value < 0 ? -1 : if_zero;
}

/// What is known of g at one time.
struct watch {
  double value = __builtin_nan("");
  double rate = 0;      ///< In the direction of the solve.
  double residual = 0;  ///< Just after its event, a value this small counts as zero.
  int side = 0;

  /// At the end of a step that starts here.
  [[nodiscard]] RHODES_FN watch after(const time_grid& step, double g, double slope) const {
    if (coincide(step.origin, step.end)) return {g, slope, residual, side};
    return {g, slope, 0, sign_of(g, side)};
  }

  /// At the same time, once the state or the model may have been changed. A jump across zero is
  /// no event. A g that is zero is on the side that it is heading for.
  [[nodiscard]] RHODES_FN watch rearmed(double g, double slope, crossing wanted) const {
    const int usual = side != 0 ? side : -static_cast<int>(wanted);
    if (abs(g) <= residual) return {g, slope, residual, sign_of(slope, usual)};
    return {g, slope, 0, g == value ? side : sign_of(g, usual)};
  }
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
    if (coincide(found, cut)) return {g, 0, 2 * abs(g), sign_of(g, before.side)};
    const bool is_to_come = ends_differ() && (found - cut) * step.dt > 0;
    if (is_to_come) return {g, 0, 0, before.side};
    return before.after(one_step(step.origin, cut), g, 0);
  }

 private:
  [[nodiscard]] RHODES_FN bool ends_differ() const { return before.side * after.value < 0; }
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
    if (!(theta > 0 && theta < 1)) return 0;
    const double lowest = first + theta * (c1 + theta * (c2 + theta * c3));
    return lowest < 0.05 * max(first, last) ? theta : 0;
  }

  template <class Function>
  RHODES_FN static double bisect(const Function& g, int side, double near, double far) {
    for (int turn = 0; turn < 80; ++turn) {
      const double middle = near + (far - near) / 2;
      if (middle == near || middle == far) break;
      (side * g(middle) < 0 ? far : near) = middle;
    }
    return near;
  }
};

/// Notices when an event comes ever faster, as a bouncing ball's does.
template <real T>
struct event_pace {
  double last = 0;
  double longest = 0;
  int hurried = 0;

  RHODES_FN bool accumulates(double t) {
    // Rounding alone keeps a ball chattering at about the root of the precision.
    constexpr double shrinkage = sizeof(T) == sizeof(float) ? 2e-3 : 1e-6;
    const double gap = abs(t - last);
    longest = max(longest, gap);
    const bool is_hurried = gap <= shrinkage * longest || longest < 1e-20 || coincide(t, last);
    hurried = is_hurried ? hurried + 1 : 0;
    last = t;
    return hurried >= 16;
  }
};

}  // namespace rhodes::detail
