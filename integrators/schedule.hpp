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
  void pop();
  /// Whether the end is saved as such, wherever it comes.
  [[nodiscard]] bool saves_end() const { return every_ != 0; }

 private:
  [[nodiscard]] std::optional<double> find() const;

  time_span span_;
  double direction_ = 1;
  const std::vector<double>* listed_ = nullptr;
  double every_ = 0;
  index_t taken_ = 0;
  std::optional<double> next_;
};

/// The stretches between the options' stops, which leave out the stops themselves. There is at
/// least one. The steps that `attempts` counts do not come under the limit.
std::vector<step_limits> legs_of(time_span span, const solve_options& options, bool fixed,
                                 int error_order, index_t attempts = 0);

/// Where a time lies among fixed steps.
struct grid_place {
  index_t whole_steps;
  bool on_grid;
};

grid_place locate(const time_grid& grid, double t);
inline time_grid grid_of(const step_limits& leg) {
  return {leg.start, leg.direction * leg.fixed, leg.end};
}

}  // namespace rhodes::detail
