// The default absolute tolerance, which follows the size of each field. A review between attempts
// updates it, and looks for a field that regrows from values which it left unresolved.
#pragma once

#include <rhodes/methods/driver.hpp>

namespace rhodes::detail {

/// The largest magnitudes over a field's values. `+=` merges two samples.
struct field_sample {
  double size = 0;
  double speed = 0;     ///< Of f.
  double rounding = 0;  ///< Of the change in f that rounding the state makes.
  double source = 0;    ///< Of f with the lost values set to zero.

  RHODES_INLINE field_sample& operator+=(const field_sample& other) {
    return *this = {max(size, other.size), max(speed, other.speed), max(rounding, other.rounding),
                    max(source, other.source)};
  }
};

struct field_scale {
  double peak = 0;   ///< The largest size so far.
  double floor = 0;  ///< Below this, errors are rounding or count for nothing.
  /// 1 once steps have passed over a fall far below the tolerance.
  stl::int64_t is_lost = 0;
  double deepest = 0;  ///< For a population: how far down its values are followed.

  /// For a field of this size, in a starting state whose largest value is `largest`.
  template <real T>
  RHODES_INLINE static field_scale at_start(double size, double largest, value_kind kind) {
    // A value that grows from zero as a power of t has the same relative error in any first step.
    const double unborn = largest > 0 ? min(1e-24, tolerance::usual * largest) : 1e-30;
    return {size, max(size > 0 ? 0 : unborn, tolerance::least), 0,
            kind == value_kind::population ? population_share * least_population<T> : 0};
  }

  [[nodiscard]] RHODES_INLINE double atol() const {
    return min(tolerance::usual, max(floor, 16 * tolerance::usual * peak));
  }
  /// Below about this, steps need not follow it.
  [[nodiscard]] RHODES_INLINE double depth() const { return deepest > 0 ? deepest : atol(); }
};

/// What one member's reviews remember, beside its `field_scale`s.
struct scale_review {
  index_t next = 0;  ///< The attempt that it is due at.
  index_t period = 1;
  /// The driver's, at the last one.
  double t = 0;
  index_t steps = 0;
  index_t rejections = 0;
  int is_tight = 1;    ///< Some field's tolerance is below the usual.
  int is_relaxed = 0;  ///< The steps are so short that all fields have the usual one.
  int has_lost = 0;
  int has_regrowth = 0;  ///< A lost field is above its tolerance again.

  [[nodiscard]] RHODES_INLINE bool is_due(const step_driver& driver,
                                          const step_limits& interval) const {
    return driver.attempts() >= next || wants_relaxing(driver, interval) != (is_relaxed != 0) ||
           (has_lost != 0 && driver.t == interval.last && driver.t != t);
  }
  /// A jump in f from a value of zero has a relative error that no step reduces.
  RHODES_INLINE static double longest_relaxed_step(double t, const step_limits& interval) {
    return max(0x1p-36 * abs(t), interval.min_step);
  }
  /// After a switch, or a change to the state.
  RHODES_INLINE void hasten() {
    next = 0;
    period = 1;
  }
  [[nodiscard]] RHODES_INLINE double atol_of(const field_scale& scale) const {
    return is_relaxed != 0 ? tolerance::usual : scale.atol();
  }

  /// Whether a sample needs its `rounding`: an error that is noise shows as rejections.
  [[nodiscard]] RHODES_INLINE bool probes_rounding(const step_driver& driver) const {
    return is_tight != 0 && driver.rejections > rejections;
  }
  /// Value i of the state at which to find that.
  template <real T>
  RHODES_INLINE static T rounded(T x, index_t i) {
    return jittered(x, i, 8 * epsilon<T>);
  }
  /// A value of the state at which to find the `source`, if there `has_lost`.
  template <real T>
  [[nodiscard]] RHODES_INLINE T without_lost(T x, T dxdt, const field_scale& scale,
                                             double direction) const {
    const bool grows = (x > 0) == (direction * dxdt > 0);
    return scale.is_lost != 0 && (has_regrowth != 0 || grows) ? 0 : x;
  }

  /// Whether a field of this size is near its tolerance, after having been far above it.
  RHODES_INLINE static bool has_fallen(const field_scale& scale, double size) {
    return size > 0 && size < lost_below * scale.depth() && scale.peak > 1e6 * scale.depth();
  }

  /// `visit(update)` must call `update(scale, sample)` for each field, and keep the scale. It ends
  /// the driver if a lost field has regrown.
  RHODES_ANY_CALLER
  template <class Visit>
  RHODES_INLINE void run(step_driver& driver, const step_limits& interval, bool was_changed,
                         const Visit& visit) {
    const double mean_step =
        driver.steps > steps ? abs(driver.t - t) / static_cast<double>(driver.steps - steps) : 0;
    lost_fields lost{.were_all_probed = has_regrowth != 0, .was_changed = was_changed};
    index_t longest = longest_period;
    is_relaxed = wants_relaxing(driver, interval) ? 1 : 0;
    is_tight = has_lost = has_regrowth = 0;
    visit([&](field_scale& scale, const field_sample& now) {
      const double before = scale.atol();
      const double heights = now.size / scale.depth();
      const double change = mean_step * now.speed;
      lost.follow(scale, now, heights, change);
      if (has_fallen(scale, now.size) && change > now.size * (interval.exponent > 0.11F ? 0.5 : 1))
        scale.is_lost = 1;
      scale.peak = max(scale.peak, now.size);
      if (is_finite(now.rounding)) scale.floor = max(scale.floor, driver.size * now.rounding);
      longest = min(longest, take_in(scale, before, heights));
    });
    if (lost.has_regrown()) driver.how = ending::below_atol;
    period = is_relaxed != 0 ? 1 : min(2 * period, longest);
    // Members that are due together leave their fast loop together.
    next = (driver.attempts() / period + 1) * period;
    t = driver.t;
    steps = driver.steps;
    rejections = driver.rejections;
  }

 private:
  static constexpr double lost_below = 100;  // Tolerances.
  static constexpr index_t longest_period = 32;

  /// What one review finds of the fields that were lost.
  struct lost_fields {
    RHODES_INLINE void follow(field_scale& scale, const field_sample& now, double heights,
                              double change) {
      if (heights > lost_below && was_changed) scale.is_lost = 0;
      if (scale.is_lost == 0) return;
      const bool is_fed = now.source > 0.01 * now.speed;
      // An implicit step would damp such growth, and it would never show.
      if (!were_all_probed && !is_fed && now.size > 0 && change > 4 * now.size && !was_changed)
        is_damped = true;
      is_any_fed = is_any_fed || is_fed;
      has_source = has_source || (is_fed && heights > lost_below);
      is_back = is_back || heights > 100 * lost_below;
      if (were_all_probed && has_source && heights > lost_below) scale.is_lost = 0;
    }
    [[nodiscard]] RHODES_INLINE bool has_regrown() const {
      return (were_all_probed && is_back && !has_source) || (is_damped && !is_any_fed);
    }

    bool were_all_probed;
    bool was_changed;
    bool is_back = false;
    bool has_source = false;
    bool is_damped = false;
    bool is_any_fed = false;
  };

  /// Notes a reviewed field, and gives the most attempts that may pass before its next review.
  RHODES_INLINE index_t take_in(const field_scale& scale, double atol_before, double heights) {
    const bool regrows = scale.is_lost != 0 && heights > lost_below;
    has_lost |= static_cast<int>(scale.is_lost);
    has_regrowth |= regrows ? 1 : 0;
    is_tight |= scale.atol() < tolerance::usual ? 1 : 0;
    if (regrows || scale.atol() > 16 * atol_before) return 1;
    if (scale.peak > 1e6 * scale.depth() && heights > 0 && heights < 1e7)
      return heights < 1e4 && scale.is_lost == 0 ? 2 : 8;
    return longest_period;
  }

  [[nodiscard]] RHODES_INLINE static bool wants_relaxing(const step_driver& driver,
                                                         const step_limits& interval) {
    return driver.size > 0 && driver.size <= longest_relaxed_step(driver.t, interval);
  }
};

}  // namespace rhodes::detail
