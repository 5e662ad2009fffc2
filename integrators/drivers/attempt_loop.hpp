// Attempts of all members of a batch, each judged on the device and with a step of its own. Where
// it can, the loop runs ahead: a member goes on until an attempt needs the host, for a save, an
// event, a review, a failure or the end. On a GPU that is a CUDA graph's WHILE loop.
#pragma once

#include <rhodes/core/device/mirrored.hpp>
#include <rhodes/integrators/events/batch_events.hpp>
#include <rhodes/methods/field_scale.hpp>

#include <map>
#include <tuple>

namespace rhodes::detail {

struct attempt_state {
  step_driver driver;  ///< Before the attempt in hand.
  step_limits interval;
  /// That attempt. It counts no step for a member that is idle, or has left the loop.
  step_run clock{.grid = {}, .count = 0};
  double pause_at = 0;  ///< The host wants the step that reaches this time.
  double horizon = infinity;
  scale_review review{};
  index_t last_attempt = 0;  ///< The host wants the attempt of this number.
  int has_review = 0;
  int moved_on = 0;  ///< The last attempt's result is still to become the start.
  int swaps = 0;     ///< It does so by the marks.
  attempt_marks marks{};

  /// Of the attempt that is left to the host.
  step_result outcome{};
  pi_controller judged{};

  RHODES_INLINE void mark_next_attempt() {
    marks.keeps_stages = swaps == 0 || interval.reaches(clock.grid.end, pause_at) ? 1 : 0;
  }

  unsigned arrivals = 0;
  int running = 0;  ///< In member 0's: how many are in the loop.
};

template <real T>
class attempt_loop {
 public:
  /// All arguments must outlive this. `events` may be null.
  attempt_loop(trajectory<T>& run, adaptive_stepper<T>& method, const tolerance& allowed,
               batch_events<T>* events);

  [[nodiscard]] attempt_state& operator[](index_t member) { return states_[member]; }
  [[nodiscard]] bool is_graph() const { return is_graph_; }

  /// Takes steps of these members within `current()`, and then one attempt each, which it leaves in
  /// `next()`. Each needs its state filled in, but for the clock and the last attempt.
  void run(std::span<const index_t> members);
  /// Makes those attempts of a sweep's members their current states.
  void commit(std::span<const index_t> members);
  /// The model may have changed.
  void forget();

 private:
  [[nodiscard]] member_steps steps();
  void queue_commit(const int* moved_on, index_t stride, bool opens);
  void undo_swaps();
  void queue_attempt(loop_handle loop);
  void judge(error_estimate<T> estimate, loop_handle loop);
  std::function<void()>* graph();
  [[nodiscard]] bool is_running();

  trajectory<T>& run_;
  adaptive_stepper<T>& method_;
  const tolerance& allowed_;
  batch_events<T>* events_;
  bool is_graph_;
  bool swaps_;
  bool is_fixed_ = false;
  index_t blocks_;  ///< That add up a member's error.
  mirrored<attempt_state> states_;
  mirrored<int> moves_;
  buffer<error_powers> sums_;
  index_t evaluations_per_attempt_ = 0;
  /// By where the start and its derivative are.
  std::map<std::tuple<const T*, const T*, const T*>, std::function<void()>> graphs_;
};

}  // namespace rhodes::detail
