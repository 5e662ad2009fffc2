// The times that matter in a solve: its saves, its stops and its fixed steps.
#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/methods/driver.hpp>

#include <optional>

namespace rhodes::detail {

inline double direction_of(time_span span) { return span.end < span.start ? -1 : 1; }

/// The save times of a solve, one after another.
class save_schedule {
 public:
  save_schedule() = default;
  /// Throws `input_error` for a time outside the span or out of order. `options` must outlive this.
  save_schedule(time_span span, const solve_options& options, bool has_observer);

  /// The next save, unless it comes after `t`.
  [[nodiscard]] std::optional<double> due_by(double t) const;
  void pop() { seek(made_ + 1); }
  /// Goes to where so many have been made.
  void seek(index_t made);
  /// Passes over those before `now`, and those up to the `last` that was made.
  void skip_past(double now, std::optional<double> last);
  [[nodiscard]] index_t made() const { return made_; }
  [[nodiscard]] index_t count() const { return count_; }
  [[nodiscard]] double time_of(index_t save) const;
  /// `horizon_of_saves`, for those still to be made.
  [[nodiscard]] double horizon() const {
    return made_ + 1 < count_ ? horizon_of_saves(time_of(made_), time_of(made_ + 1)) : infinity;
  }
  /// The stride of `first_unrest`, which is no longer than the saves' mean spacing.
  [[nodiscard]] double rest_stride() const {
    return abs(span_.end - span_.start) /
           static_cast<double>(min<index_t>(max<index_t>(count_, 256), 65536));
  }
  /// Whether the end is saved as such, wherever it comes.
  [[nodiscard]] bool saves_end() const { return grid_.dt != 0; }

 private:
  void plan_grid(double every, const std::vector<double>& earlier_ends);

  time_span span_;
  double direction_ = 1;
  const std::vector<double>* listed_ = nullptr;
  time_grid grid_;
  /// The saves off the grid at which a resumed run has ended before: their numbers and times.
  std::vector<std::pair<index_t, double>> extra_;
  index_t count_ = 0;
  index_t made_ = 0;
  std::optional<double> next_;
};

/// The stretches between the options' stops, which leave out the stops themselves. There is at
/// least one. The steps that `attempts` counts do not come under the limit.
std::vector<step_limits> intervals_of(time_span span, const solve_options& options, bool fixed,
                                      int error_order, index_t attempts = 0);

/// Drops the intervals before the one that starts at `start`, where a checkpoint was made.
void skip_to_interval(std::vector<step_limits>& intervals, double start);
/// Readies a driver from a checkpoint for its interval, whose end may have moved. Fixed steps count
/// from where it `had_ended`, if that was between two.
void fit_to_interval(step_driver& driver, const step_limits& interval, bool had_ended);

/// Where a time lies among fixed steps.
struct grid_place {
  index_t whole_steps;
  bool on_grid;
};

grid_place locate(const time_grid& grid, double t);
inline time_grid grid_of(const step_driver& driver, const step_limits& interval) {
  return {driver.origin, interval.direction * interval.fixed, interval.end};
}

/// The next fixed steps from the driver's time that do not pass `target` or the end of `interval`:
/// whole ones, or else one part of a step. There are none if `target` lies within that. With
/// `is_exact`, a time that is off the grid by rounding alone is after a switch, and so off it.
std::optional<step_run> next_fixed_steps(step_driver driver, const step_limits& interval,
                                         double target, bool is_exact);
inline bool is_whole(const step_run& steps, const step_limits& interval) {
  return abs(steps.grid.dt) == interval.fixed;
}
/// Counts them as taken.
void pass_fixed_steps(step_driver& driver, const step_limits& interval, const step_run& steps);
/// Whether such steps have come to `target`, but for rounding.
inline bool has_come_to(const step_driver& driver, const step_limits& interval, double target) {
  return interval.reaches(driver.t, target) ||
         abs(target - driver.t) <= time_slack(driver.origin, target);
}

}  // namespace rhodes::detail
