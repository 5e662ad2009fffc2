// Which step to attempt next, and what follows from its error. The host, a graph's loop and the
// resident kernels all run this.
#pragma once

#include <rhodes/core/device/atomic.hpp>
#include <rhodes/methods/events.hpp>
#include <rhodes/methods/step_control.hpp>
#include <rhodes/methods/time.hpp>

namespace rhodes::detail {

inline constexpr double slack_per_time = 4 * 0x1p-52;

/// How far apart two times near `a` and `b` may be by rounding alone.
RHODES_INLINE double time_slack(double a, double b) { return slack_per_time * max(abs(a), abs(b)); }

/// An interval: a stretch of time with no stop inside it.
struct step_limits {
  double start = 0;
  double end = 0;
  double last = 0;  ///< The end of the whole solve.
  double direction = 1;
  double slack = 0;  ///< Of its two ends.
  double fixed = 0;  ///< The size of every step; 0 if they are adaptive.
  double min_step = 0;
  double max_step = infinity;
  index_t max_attempts = 0;
  float exponent = 0;  ///< The controller's.

  [[nodiscard]] RHODES_INLINE bool reaches(double t, double target) const {
    return direction > 0 ? t >= target : t <= target;
  }
  /// Whether another interval follows. A stop at the very end leaves a gap of one place.
  [[nodiscard]] RHODES_INLINE bool has_more() const { return abs(last - end) > slack; }
  /// The part of it from `now` to `t`, if that comes before its end.
  [[nodiscard]] RHODES_INLINE step_limits up_to(double now, double t) const {
    step_limits part = *this;
    if (reaches(t, end)) return part;
    part.end = t;
    part.slack = time_slack(now, t);
    return part;
  }
};

struct step_result {
  bool accepted = false;
  bool finite = true;
  double reached = 0;    ///< The time of the result, which may fall short of the step's end.
  double next_step = 0;  ///< A magnitude.

  /// An event ends the step at `t`. Steps that grew from one event to the next would outrun them.
  RHODES_INLINE void cut_short(const time_grid& step, double t) {
    if (t != step.end) next_step = min(next_step, max(4 * abs(t - step.origin), abs(step.dt) / 8));
    reached = t;
  }
};

/// Where f depends on time in a way that cannot be seen, a step ends by the middle of the next two
/// saves, so that it samples each interval between saves.
RHODES_INLINE double horizon_of_saves(double next, double after_next) {
  return is_finite(after_next) ? next + (after_next - next) / 2 : infinity;
}

/// Where an adaptive step meets no limit, no save and no end. By default, nowhere.
struct clearance {
  double horizon = -infinity;  ///< A time, multiplied by the direction.
  double least_step = infinity;
};

struct step_driver {
  double t = 0;
  double size = 0;  ///< Of the next attempt; 0 if it is still to be chosen.
  index_t steps = 0;
  index_t rejections = 0;
  /// Fixed steps count from this time and step.
  double origin = 0;
  index_t origin_step = 0;
  pi_controller controller{};
  ending how = ending::reached;
  /// Rises with each trial that is not finite, and falls more slowly with each step.
  int strain = 0;

  [[nodiscard]] RHODES_INLINE index_t attempts() const { return steps + rejections; }
  [[nodiscard]] RHODES_INLINE bool goes_on(const step_limits& interval) const {
    return how == ending::reached && t != interval.end;
  }
  /// At the edge of f's domain, steps that round away alternate with trials that are not finite,
  /// and time would creep on without the state.
  [[nodiscard]] RHODES_INLINE bool is_at_edge() const { return strain > max_strain / 2; }
  /// Whether the next step would leave a moving value as it is.
  template <real T>
  [[nodiscard]] RHODES_INLINE bool rounds_away(T x, T dxdt, const step_limits& interval) const {
    return dxdt != 0 && x + static_cast<T>(interval.direction * size) * dxdt == x;
  }
  RHODES_INLINE void restart(double time) {
    t = origin = time;
    origin_step = steps;
    strain = 0;
  }

  /// After a part of a fixed step, makes the next one end on the grid again.
  RHODES_INLINE void rejoin_grid(const step_limits& interval) {
    const double passed = abs(t - origin) + 16 * time_slack(origin, t);
    origin_step = steps - static_cast<index_t>(passed / interval.fixed);
  }

  /// The next adaptive step is not to pass this time, which may be infinite.
  RHODES_INLINE void stay_before(double horizon) { size = ::fmin(size, abs(horizon - t)); }

  /// Asking twice gives the same step.
  RHODES_INLINE time_grid propose(const step_limits& interval) {
    if (interval.fixed != 0) {
      const time_grid grid{origin, interval.direction * interval.fixed, interval.end};
      const double to = grid.at(steps - origin_step + 1);
      return one_step(t, abs(interval.end - to) <= interval.slack ? interval.end : to);
    }
    // On a GPU, fmin and fmax cost twice these selections.
    size = size < interval.max_step ? size : interval.max_step;
    size = size > smallest(t, interval) ? size : smallest(t, interval);
    const bool last = size >= abs(interval.end - t) - interval.slack / 2;
    return one_step(t, last ? interval.end : t + interval.direction * size);
  }

  /// `square` is the square of the error's norm. A fixed step needs only to be finite.
  [[nodiscard]] RHODES_INLINE static bool accepts(double square, const step_limits& interval) {
    return interval.fixed != 0 ? is_finite(square) : pi_controller::accepts(square);
  }

  RHODES_INLINE step_result judge(const time_grid& step, double square,
                                  const step_limits& interval) {
    const bool accepted = accepts(square, interval);
    return {accepted, accepted || is_finite(square), step.end,
            abs(step.dt) * controller.factor(square, interval.exponent)};
  }

  RHODES_INLINE void conclude(const step_result& outcome, const step_limits& interval) {
    double next = outcome.next_step;
    if (outcome.accepted) {
      // A step that was cut short to end the interval says little about the next.
      if (outcome.reached == interval.end && size > 2 * abs(interval.end - t)) next = size;
      t = outcome.reached;
      ++steps;
      strain -= strain > 0 ? 1 : 0;
    } else {
      ++rejections;
      if (!outcome.finite && strain < max_strain) strain += 8;
      if (interval.fixed != 0 || size <= smallest(t, interval)) {
        how = outcome.finite ? ending::step_too_small : ending::not_finite;
        return;
      }
    }
    size = interval.fixed != 0 ? interval.fixed : next;
    if (attempts() >= interval.max_attempts && t != interval.end) how = ending::too_many_steps;
  }

  /// From now until `save` or the interval's end.
  [[nodiscard]] RHODES_INLINE clearance clearance_to(double save,
                                                     const step_limits& interval) const {
    if (interval.fixed != 0 || strain > 0) return {};
    const double before_end = interval.direction * interval.end - 2 * interval.slack;
    return {interval.direction * save < before_end ? interval.direction * save : before_end,
            smallest(abs(t) > abs(interval.end) ? t : interval.end, interval)};
  }

  /// `judge`, `conclude` and `propose` in one, with the same bits and far fewer instructions, where
  /// this step and the next are clear. Otherwise it changes nothing, and returns false. The caller
  /// must stop before the interval's last attempt.
  RHODES_INLINE bool coast(time_grid& step, double square, const clearance& clear,
                           const step_limits& interval) {
    pi_controller after = controller;
    const double next = abs(step.dt) * after.factor(square, interval.exponent);
    const bool is_clear = is_finite(square) && next > clear.least_step &&
                          next < interval.max_step &&
                          interval.direction * step.end + next < clear.horizon;
    // A thread that left alone would idle until all the others had left too.
    if (!holds_for_warp(is_clear)) return false;
    controller = after;
    size = next;
    const bool accepted = pi_controller::accepts(square);
    t = accepted ? step.end : t;
    steps += accepted ? 1 : 0;
    rejections += accepted ? 0 : 1;
    step = one_step(t, t + interval.direction * size);
    return true;
  }

 private:
  static constexpr int max_strain = 2048;

  [[nodiscard]] RHODES_INLINE static double smallest(double time, const step_limits& interval) {
    const double resolved = 4 * slack_per_time * abs(time) + 1e-300;
    return resolved > interval.min_step ? resolved : interval.min_step;
  }
};

}  // namespace rhodes::detail
