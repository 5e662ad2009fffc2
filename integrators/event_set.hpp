#pragma once

#include <rhodes/integrators/trajectory.hpp>
#include <rhodes/integrators/watcher.hpp>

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

  /// At the current state, which may have been changed. `step` is the next one.
  void rearm(const time_grid& step);
  /// The time up to which an accepted attempt stands.
  double first_in(const time_grid& step);
  /// Logs the events up to that time and, if one of them acts, puts its state in `next()`.
  void cut_step(double cut);
  /// Runs the actions on the current state, and says whether there were any. It may end the solve.
  bool act(step_driver& driver);

  void keep(const ledger& book);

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
    buffer<double> found{};
    buffer<watch_hit> hits{};
  };

  void run_all(watch_job<T> job) const;
  const T* end_slope(stage_time t);
  [[nodiscard]] std::vector<watch_flags> flags_of_all() const;
  void take_samples(const time_grid& step);
  void collect_hits();
  [[nodiscard]] bool acts(const event_record& hit) const {
    return static_cast<bool>(events_[hit.event].what->act);
  }

  trajectory<T>& run_;
  adaptive_stepper<T>& method_;
  index_t member_;
  std::vector<watched> events_;
  std::vector<watch_flags> lowered_;
  buffer<watch_flags> flags_;
  buffer<watch_flags> lowered_copy_;
  buffer<index_t> hit_counts_;
  buffer<T> slope_;
  buffer<T> sampled_;
  step_samples<T> samples_;
  std::vector<watch_hit> hits_;  ///< Of the step in hand, in the order of their times.
  bool is_steady_ = false;
  std::map<std::pair<int, index_t>, event_pace<T>> paces_;
};

}  // namespace rhodes::detail
