#pragma once

#include <rhodes/core/buffer.hpp>
#include <rhodes/integrators/steppers.hpp>

#include <optional>

namespace rhodes::detail {

/// How far apart two times near `a` and `b` may be by rounding alone.
double time_slack(double a, double b);

/// The save times of a solve, one after another.
class save_schedule {
 public:
  /// Throws `input_error` for a time outside the span or out of order. `options` must outlive this.
  save_schedule(time_span span, const solve_options& options, bool has_observer);

  /// The next save, unless it comes after `t`.
  [[nodiscard]] std::optional<double> due_by(double t) const;
  void pop();

 private:
  [[nodiscard]] std::optional<double> find() const;

  time_span span_;
  double direction_;
  const std::vector<double>* listed_;
  double every_ = 0;
  index_t taken_ = 0;
  std::optional<double> next_;
};

/// A solve in progress: its last good state, room for the next, and those who are told of it.
template <real T>
class trajectory {
 public:
  trajectory(counted_rhs<T> model, view<T> x, time_span interval, const solve_options& settings,
             const observer<T>& observe, solve_statistics& counts);

  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] view<T> current() const { return current_; }
  [[nodiscard]] view<T> next() const { return next_; }
  [[nodiscard]] bool has_listener() const { return listener_ != nullptr; }

  /// Moves `steps` steps on, to time `t`. With `in_next` that makes `next()` current.
  void accept(double t, index_t steps, stepper<T>& by, bool in_next = true);
  /// Hands `values` over as the save that is due at `t`.
  void save(double t, view<const T> values);
  /// Leaves the current state in the caller's memory.
  void settle();
  [[noreturn]] void fail(failure cause, const std::string& what, const std::string& remedy) const;
  /// How many values lose their change in a step of `dt` to rounding, by enough to drift by the
  /// fraction `drift` in `steps` steps. It overwrites `next()`.
  index_t count_unresolved(double dt, index_t steps, double drift);
  void warn(const std::string& message) const;
  /// Warns, once, if rounding freezes or skews the state, of which there is no other sign.
  void check_resolution(double dt, index_t steps);

  counted_rhs<T> f;
  time_span span;
  const solve_options& options;
  solve_statistics& statistics;
  save_schedule saves;

 private:
  const observer<T>& observe_;
  step_listener<T>* listener_;
  buffer<T> spare_;
  view<T> callers_;
  view<T> current_;
  view<T> next_;
  double time_;
  bool warned_ = false;
};

struct stability_watch {
  bool wanted;     ///< The steps must then be those of the options' method.
  double largest;  ///< The starting state's largest magnitude.
};

template <real T>
void run_fixed(trajectory<T>& run, fixed_stepper<T>& method, const stability_watch& watch);

template <real T>
void run_adaptive(trajectory<T>& run, adaptive_stepper<T>& method);

}  // namespace rhodes::detail
