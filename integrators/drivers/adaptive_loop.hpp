#pragma once

#include <rhodes/integrators/checks/diagnosis.hpp>
#include <rhodes/integrators/drivers/field_scales.hpp>
#include <rhodes/integrators/drivers/graph_loop.hpp>

namespace rhodes::detail {

/// Steps that are chosen, or watched for events, one by one. It keeps its step size between
/// intervals.
template <real T>
class adaptive_loop {
 public:
  /// `order` is the method's, and `member` is for the log of events.
  adaptive_loop(trajectory<T>& run, std::unique_ptr<adaptive_stepper<T>> method,
                const tolerance& allowed, int order, index_t member);

  /// From the current state, which may have been changed, as may the model, unless it `resumes`.
  void finish(const step_limits& interval, bool resumes);
  [[nodiscard]] step_driver& driver() { return driver_; }
  /// All but the driver.
  void serialize(const archive& ar);
  [[nodiscard]] bool loops_in_graph() const { return in_graph_ != nullptr; }

 private:
  void advance(const step_limits& whole);
  void note_ending(const step_limits& interval);
  void start_afresh(const step_limits& interval, bool may_have_changed);
  bool acts_between_steps(const step_limits& interval);
  void update_scales(const step_limits& interval, bool is_sudden, bool was_changed);
  double choose_first_step(const step_limits& interval);
  step_result attempt(const step_limits& interval);
  bool accept(step_result outcome, const step_limits& interval);
  void save_until(double cut, const time_grid& step);

  trajectory<T>& run_;
  std::unique_ptr<adaptive_stepper<T>> method_;
  tolerance allowed_;
  std::unique_ptr<event_set<T>> events_;
  std::optional<field_scales<T>> scales_;
  std::unique_ptr<graph_loop<T>> in_graph_;
  step_driver driver_;
  step_review<T> review_;
  buffer<T> between_;
};

}  // namespace rhodes::detail
