// Noise, delays and the actions at the end of each step, as the loops of `solve` and of sweeps see
// them.
#pragma once

#include <rhodes/integrators/drivers/history.hpp>
#include <rhodes/integrators/drivers/noise_source.hpp>
#include <rhodes/integrators/drivers/step_events.hpp>
#include <rhodes/methods/method_spec.hpp>
#include <rhodes/methods/noise_and_past.hpp>

namespace rhodes::detail {

/// What drives a solve beside f.
struct forces {
  bool noise = false;
  bool delays = false;
  bool actions = false;

  [[nodiscard]] bool any() const { return noise || delays || actions; }
  [[nodiscard]] const char* name() const {
    return noise ? "noise" : delays ? "delays" : "bounds, or events at each step,";
  }
};

/// Throws `input_error` for a strength of noise that is negative or not finite.
void check_noise(double strength);

/// Throws `input_error` for options that cannot go with them. `used` is null for a stepper of the
/// user's.
template <real T>
forces check_noise_and_delays(const rhs<T>& model, const method_spec* used,
                              const solve_options& options);

/// For each of `fields`, the noise that a solve with these options has in it. The model's own is
/// not known here, and counts as infinite.
template <real T>
std::vector<double> noise_in_fields(const rhs<T>& model, const solve_options& options,
                                    const field_map& fields);

template <real T>
class noise_and_delays {
 public:
  /// The model and the options must outlive this.
  noise_and_delays(const rhs<T>& model, const tableau& method, const solve_options& options,
                   forces acting, double longest_delay);

  [[nodiscard]] index_t bytes_per_member() const {
    return (past_ ? past_->bytes_per_member() : 0) + (events_ ? events_->bytes_per_member() : 0);
  }
  /// The next steps are the first of so many members. `interleaves` is as in `member_plan`.
  /// Events are logged under the numbers from `first_member` on.
  void open(index_t members, index_t first_member, const member_noise& noise,
            bool interleaves = false);
  /// Throws `input_error` for a span with a stop from which the steps could not go on.
  void check_stops(time_span span) const;

  /// Throws `input_error` if the model's delays have outgrown the history.
  void check_reach(const rhs<T>& model) const;

  [[nodiscard]] bool is_noisy() const { return noise_.has_value(); }
  [[nodiscard]] bool has_actions() const { return events_.has_value(); }
  [[nodiscard]] bool has_past() const { return past_.has_value(); }

  /// The grid of whole steps starts here.
  void count_from(double origin) { origin_ = origin; }
  /// For whole steps, or a part of one, from the states `from`. They must be taken next.
  step_forces<T> on(const step_run& steps, const T* from);
  /// Takes a step that only makes a save, in which no event takes place. `forced` may be null.
  static void aside(noise_and_delays* forced, const std::function<void()>& step);
  /// Adds the events of steps that have been taken, which are at most `longest_run`.
  void log(const step_run& steps, std::vector<event_record>& to) const {
    if (events_) events_->log(steps, to);
  }
  [[nodiscard]] index_t longest_run() const {
    return events_ ? events_->longest_run() : std::numeric_limits<index_t>::max();
  }
  /// For an evaluation at the time of those states, without noise.
  /// `at_rest`, every delay is as nothing beside a step.
  noise_and_past<T> past_at(double t, const T* from, bool at_rest);
  /// Whether steps can be taken a second time.
  [[nodiscard]] bool can_repeat() const { return !past_ && !(events_ && events_->has_memory()); }
  void serialize(const archive& ar);

 private:
  [[nodiscard]] step_part part_of(const step_run& steps) const;

  const solve_options& options_;
  double origin_ = 0;
  std::optional<noise_source<T>> noise_;
  std::optional<history<T>> past_;
  std::optional<step_events> events_;
  bool is_aside_ = false;
};

}  // namespace rhodes::detail
