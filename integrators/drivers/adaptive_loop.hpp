// The host's driver of steps that are chosen, or watched for events, one by one. Each member has
// its own steps, saves, events and ending, and a solve is a batch of one.
#pragma once

#include <rhodes/integrators/checks/diagnosis.hpp>
#include <rhodes/integrators/drivers/attempt_loop.hpp>
#include <rhodes/integrators/drivers/field_scales.hpp>

namespace rhodes::detail {

template <real T>
class adaptive_loop {
 public:
  /// The trajectory must outlive this. `first_member` is for the log of events.
  adaptive_loop(trajectory<T>& run, const stepping<T>& steps_by, bool is_fixed,
                const tolerance& allowed, index_t first_member, member_scope as_member = {});

  /// A solve's whole interval. It starts from the current state, which may have been changed, as
  /// may the model, unless it `resumes`. The step size is kept between intervals.
  void finish(const step_limits& interval, bool resumes);

  /// Starts the members that have not ended on an interval.
  void restart(const step_limits& interval);
  /// Takes each as far as the host has to look at it.
  void advance(const step_limits& whole);
  /// Members that `wait` go on once there is another.
  void save_into(save_slots<T> window);

  [[nodiscard]] std::span<member_state> members() { return members_; }
  [[nodiscard]] bool waits(index_t member) const { return waits_[member]; }
  /// What members of a sweep failed with, where that says more than the ending.
  std::map<index_t, std::string> messages;

  /// All but the members' states.
  void serialize(const archive& ar);
  [[nodiscard]] bool loops_in_graph() const { return attempts_.is_graph(); }

 private:
  using listed = std::vector<index_t>;

  [[nodiscard]] listed those_that(const auto& holds) const;
  [[nodiscard]] listed ready_to_step(const step_limits& whole);
  void open_windows(listed& ready);
  [[nodiscard]] listed attempt(const listed& ready);
  [[nodiscard]] listed accept(const listed& accepted);
  bool accept_step(index_t member);
  void follow_step(index_t member, const step_limits& whole);
  void settle(const step_limits& whole);
  void start_afresh(index_t member, const step_limits& whole);
  bool acts_between_steps(index_t member, const step_limits& whole);
  void note_ending(const step_limits& interval);
  void guarded(index_t member, const auto& work);

  trajectory<T>& run_;
  tolerance allowed_;  ///< The method may keep a reference to it.
  std::unique_ptr<adaptive_stepper<T>> method_;
  std::vector<member_state> members_;
  std::vector<bool> waits_;
  std::vector<input_clock> input_clocks_;
  member_probe<T> probe_;
  dense_output<T> output_;
  std::unique_ptr<batch_events<T>> events_;
  std::optional<field_scales<T>> scales_;
  attempt_loop<T> attempts_;
  step_review<T> review_;
};

}  // namespace rhodes::detail
