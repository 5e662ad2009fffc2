// An event with its function's type erased.
#pragma once

#include <rhodes/integrators/events/watching.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/system/site.hpp>

namespace rhodes {

template <real T>
class occurrence;

/// Runs on the host. It may change the state and the model's parameters.
template <real T>
using action = std::function<reaction(const occurrence<T>&)>;

namespace detail {

/// What an event's function reads, which decides whether ranks can share it.
enum class event_reads { each_item, whole_state, no_state };

class any_watcher {
 public:
  virtual ~any_watcher() = default;
};

template <real T>
class watcher : public any_watcher {
 public:
  std::function<void(const context&, const watch_job<T>&)> run;
  index_t count = 0;
  bool is_criterion = false;
  event_reads reads = event_reads::each_item;
  action<T> act;
  /// For a schedule, in place of `run`: its first time after t, in a direction of 1 or -1.
  std::function<double(double t, double direction)> next_time;
  /// For a comparison that holds at the start: whether it takes place. Without this, one with an
  /// action does. It throws `input_error` for a deadline that is overdue.
  std::function<bool(const occurrence<T>&, due)> acts_at_start;

  [[nodiscard]] bool has_function() const { return !is_criterion && !next_time; }
};

}  // namespace detail
}  // namespace rhodes
