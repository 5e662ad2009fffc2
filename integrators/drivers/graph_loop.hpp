// Attempts in a CUDA graph's WHILE loop, which chooses its own steps. It leaves an attempt to the
// host only for a save, an event, a failure, the end or a report.
#pragma once

#include <rhodes/integrators/events/event_set.hpp>
#include <rhodes/integrators/steppers/stage_sequence.hpp>
#include <rhodes/methods/field_scale.hpp>

namespace rhodes::detail {

/// What the host is needed for, beside events.
struct loop_bounds {
  double pause_at = 0;  ///< It wants the step that reaches this time.
  double horizon = infinity;
  bool has_review = false;
  scale_review review{};
};

/// In the GPU's memory.
struct loop_state {
  step_driver driver;
  step_limits interval;
  step_run clock;  ///< The attempt in hand.
  loop_bounds bounds;
  index_t last_attempt = 0;  ///< The host wants the attempt of this number.
  step_result outcome{};     ///< Of the attempt that is left to it.
  int moved_on = 0;          ///< The last attempt's result is still to become the start.
  unsigned arrivals = 0;
  bool has_left = false;  ///< There is an `outcome`.
};

template <real T>
class graph_loop {
 public:
  [[nodiscard]] static bool suits(const trajectory<T>& run);

  /// `events` may be null.
  graph_loop(trajectory<T>& run, stage_sequence<T>& stages, const tolerance& allowed,
             event_set<T>* events);

  /// Takes steps within `current()`, and then one attempt as `adaptive_stepper` would. Empty, with
  /// nothing done, if a loop cannot hold the model's work.
  std::optional<step_result> run_ahead(step_driver& driver, const step_limits& interval,
                                       const loop_bounds& bounds);
  /// The model may have changed.
  void forget();

 private:
  std::function<void()> record();

  trajectory<T>& run_;
  stage_sequence<T>& stages_;
  tolerance allowed_;
  event_set<T>* events_;
  buffer<loop_state> state_;
  buffer<vec<double, 3>> sums_;
  index_t evaluations_per_attempt_ = 0;
  /// By where the start and its derivative are.
  std::map<std::tuple<const T*, const T*, const T*>, std::function<void()>> graphs_;
};

}  // namespace rhodes::detail
