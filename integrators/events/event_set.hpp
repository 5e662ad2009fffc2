#pragma once

#include <rhodes/integrators/drivers/dense_output.hpp>
#include <rhodes/integrators/events/watcher.hpp>

#include <map>
#include <utility>

namespace rhodes::detail {

inline bool watches_steps(const solve_options& options) {
  return !options.events.empty() || options.steady.has_value();
}

/// Runs `work` on the host with the model's parameters as one member of a batch has them, and keeps
/// what it changes for that member.
using member_scope = std::function<void(index_t member, const std::function<void()>& work)>;

/// What the event sets of a batch have in common.
template <real T>
struct shared_events {
  /// Throws `input_error` for an event of the other precision. `order` is the method's.
  shared_events(trajectory<T>& run, adaptive_stepper<T>& stepper, dense_output<T>& states,
                int order, index_t first, member_scope scope);

  /// Over all ranks. It waits.
  [[nodiscard]] std::vector<watch_flags> read(view<watch_flags> some) const;

  context ctx;
  adaptive_stepper<T>& method;
  dense_output<T>& output;
  index_t first_member;
  member_scope as_member;  ///< Empty for a solve.
  std::vector<std::shared_ptr<const watcher<T>>> watchers;
  /// For each event of each member.
  buffer<watch_flags> flags;
  buffer<watch_flags> lowered;
  std::vector<watch_flags> seen;
  // The rest serves one member at a time.
  buffer<index_t> hit_counts;
  std::vector<buffer<crossings>> found;
  std::vector<buffer<watch_hit>> hits;
  buffer<T> dxdt;
  buffer<T> sampled;
  step_samples<T> samples;
};

/// The host's side of one member's events and criteria.
template <real T>
class event_set {
 public:
  /// `run` must be this member's whenever a function is called.
  event_set(trajectory<T>& run, shared_events<T>& shared, index_t member);

  /// The interval as far as the next time on a schedule, and whether a step has ended at such a
  /// time.
  [[nodiscard]] step_limits limit(const step_limits& interval, double now) const;
  [[nodiscard]] bool is_on_schedule(const step_limits& interval, double now) const;

  /// Tests the events at the current state, which may have been changed. `step` is the next one.
  /// Throws `input_error` for a deadline that is overdue.
  void rearm(const time_grid& step, const step_limits& interval);
  /// Looks at the end of an accepted attempt.
  void queue_look(const time_grid& step);
  /// Once its flags have been `seen`: the time up to which that attempt stands.
  double first_in(const step_limits& interval);
  /// Whether an event is to act then, or after `rearm` at once.
  [[nodiscard]] bool is_to_act(double t) const;
  /// Logs the events up to that time and, if the step ends there, puts its state in `next()`.
  void cut_step(double cut, bool is_in_graph);
  /// Runs the actions on the current state, and says whether there were any. It may end the solve.
  bool act(step_driver& driver);
  /// Whether the last step ended at rest, and no later input or event would end that.
  bool is_at_rest(const step_limits& interval);

  void serialize(const archive& ar);

  /// For a graph's loop: looks at the end of the step that `clock` holds.
  void queue_looks(const step_run* clock, const int* moved_on);

 private:
  struct watched {
    std::shared_ptr<const watcher<T>> what;
    const numbering* own = nullptr;  ///< Of the things watched, if the ranks share them.
    buffer<watch> before{};
    buffer<watch> after{};
    buffer<bool> suspects{};
    watch on_schedule{};
    /// For a sweep's member, whose schedule is costly to ask. It holds until the next `rearm`.
    mutable std::optional<double> next_time{};

    [[nodiscard]] bool has_function() const { return what->has_function(); }
  };

  void run_all(watch_job<T> job) const;
  [[nodiscard]] watch_job<T> looking(const time_grid& step, stage_time end);
  [[nodiscard]] view<watch_flags> own_part(const buffer<watch_flags>& all) const;
  void on_host(const std::function<void()>& work) const;
  [[nodiscard]] double pending(const watched& each, const step_limits& interval, double now) const;
  void take_samples();
  void collect_hits(const watch_job<T>& job);
  void log_and_keep_actions();
  [[nodiscard]] bool rests_at(double later, const step_limits& interval);
  [[nodiscard]] occurrence<T> occurrence_of(const event_record& hit, double t) const;
  [[nodiscard]] bool acts(const watch_hit& hit) const {
    return hit.status == due::yes && events_[hit.event].what->act;
  }

  trajectory<T>& run_;
  shared_events<T>& shared_;
  index_t place_;   ///< In the batch.
  index_t member_;  ///< In the sweep.
  std::vector<watched> events_;
  time_grid step_;
  std::vector<watch_hit> hits_;  ///< Of the step in hand, in the order of their times.
  bool is_steady_ = false;
  double unrest_ = no_number;  ///< A later time at which the state would not be at rest.
  std::map<std::pair<int, index_t>, event_pace<T>> paces_;
};

}  // namespace rhodes::detail
