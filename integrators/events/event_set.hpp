#pragma once

#include <rhodes/integrators/drivers/trajectory.hpp>
#include <rhodes/integrators/events/watcher.hpp>

#include <map>
#include <utility>

namespace rhodes::detail {

inline bool watches_steps(const solve_options& options) {
  return !options.events.empty() || options.steady.has_value();
}

/// The host's side of a solve's events and criteria.
template <real T>
class event_set {
 public:
  /// Throws `input_error` for an event of the other precision. `order` is the method's.
  event_set(trajectory<T>& run, adaptive_stepper<T>& method, int order, index_t member);

  /// The interval as far as the next time on a schedule, and whether a step has ended at such a
  /// time.
  [[nodiscard]] step_limits limit(const step_limits& interval, double now) const;
  [[nodiscard]] bool is_on_schedule(const step_limits& interval, double now) const;

  /// Tests the events at the current state, which may have been changed. `step` is the next one.
  /// Throws `input_error` for a deadline that is overdue.
  void rearm(const time_grid& step, const step_limits& interval);
  /// The time up to which an accepted attempt stands.
  double first_in(const time_grid& step, const step_limits& interval);
  /// Whether an event is to act then, or after `rearm` at once.
  [[nodiscard]] bool is_to_act(double t) const;
  /// Logs the events up to that time and, if the step ends there, puts its state in `next()`.
  void cut_step(double cut);
  /// Runs the actions on the current state, and says whether there were any. It may end the solve.
  bool act(step_driver& driver);
  /// Whether the last step ended at rest, and no later input or event would end that.
  bool is_at_rest(const step_limits& interval);

  void serialize(const archive& ar);

  /// For a graph's loop: looks at the end of the step that `clock` holds.
  void queue_looks(const step_run* clock, const int* moved_on);
  [[nodiscard]] view<watch_flags> flags() const { return flags_.values(); }
  void lower_flags() const;

 private:
  struct watched {
    std::shared_ptr<const watcher<T>> what;
    const numbering* own = nullptr;  ///< Of the things watched, if the ranks share them.
    buffer<watch> before{};
    buffer<watch> after{};
    buffer<bool> suspects{};
    buffer<crossings> found{};
    buffer<watch_hit> hits{};
    watch on_schedule{};

    [[nodiscard]] bool has_function() const { return !what->is_criterion && !what->next_time; }
  };

  void run_all(watch_job<T> job) const;
  [[nodiscard]] watch_job<T> looking(const time_grid& step, stage_time end);
  [[nodiscard]] std::vector<watch_flags> flags_of_all() const;
  [[nodiscard]] double pending(const watched& each, const step_limits& interval, double now) const;
  void take_samples(const time_grid& step);
  void collect_hits(const watch_job<T>& job);
  void log_and_keep_actions();
  [[nodiscard]] bool rests_at(double later, const step_limits& interval);
  [[nodiscard]] occurrence<T> occurrence_of(const event_record& hit, double t) const;
  [[nodiscard]] bool acts(const watch_hit& hit) const {
    return hit.status == due::yes && events_[hit.event].what->act;
  }

  trajectory<T>& run_;
  adaptive_stepper<T>& method_;
  index_t member_;
  std::vector<watched> events_;
  std::vector<watch_flags> lowered_;
  buffer<watch_flags> flags_;
  buffer<watch_flags> lowered_copy_;
  buffer<index_t> hit_counts_;
  buffer<T> dxdt_;
  buffer<T> sampled_;
  step_samples<T> samples_;
  std::vector<watch_hit> hits_;  ///< Of the step in hand, in the order of their times.
  bool is_steady_ = false;
  double unrest_ = no_number;  ///< A later time at which the state would not be at rest.
  std::map<std::pair<int, index_t>, event_pace<T>> paces_;
};

}  // namespace rhodes::detail
