#pragma once

#include <rhodes/integrators/checkpoint/problem.hpp>
#include <rhodes/integrators/drivers/adaptive_loop.hpp>
#include <rhodes/integrators/drivers/fixed_loop.hpp>
#include <rhodes/integrators/drivers/member_batch.hpp>
#include <rhodes/integrators/drivers/tolerances.hpp>
#include <rhodes/integrators/plan.hpp>

namespace rhodes::detail {

/// Runs `work` and then `last`, also if `work` throws.
void then_always(const auto& work, const auto& last) {
  try {
    work();
  } catch (...) {
    last();
    throw;
  }
  last();
}

/// One state on one plan, with all the memory that its steps need.
template <real T>
class solver {
 public:
  /// All references must outlive this. `member` is the number that events and equations see.
  solver(rhs<T>& model, view<T> x, const solve_options& options, const run_plan<T>& chosen,
         solve_statistics& statistics, index_t member);

  /// Leaves the state in `x`, also if it throws. The state and the model may change between calls.
  void advance(time_span span, const observer<T>& observe, const save_taker<T>* taker = nullptr);
  void work_on(view<T> x) { run_.work_on(x); }
  /// `checkpoints` may be null. `order` is that of a renumbered model.
  void checkpoint_with(checkpointer* checkpoints, view<const int> order = {});

 private:
  void serialize(const archive& ar);
  void serialize_member(const archive& ar, member_state& member);
  step_driver& driver();
  void run_on(time_span span, bool resumes);
  void take_intervals(time_span span, double largest, bool resumes);
  void run_kernel(time_span span, bool resumes);
  void take_one_by_one(const step_limits& interval, bool is_begun);
  [[nodiscard]] bool checks_stability() const;
  void check_stability_at(const step_limits& interval);
  member_state look_at_member();
  [[nodiscard]] member_equations own_equations() const;
  void hand_over(const saved_window<T>& window, std::span<const double> times);

  const run_plan<T>& plan_;
  index_t number_;
  trajectory<T> run_;
  tolerances tolerances_;
  std::optional<noise_and_delays<T>> forced_;
  // One of the three takes the steps.
  std::unique_ptr<fixed_stepper<T>> in_runs_;
  std::unique_ptr<adaptive_loop<T>> one_by_one_;
  std::unique_ptr<member_batch<T>> in_kernel_;
  fixed_progress so_far_;
  std::optional<member_state> member_;
  std::optional<changed_equations> equations_;
  view<const int> order_;
  double interval_start_ = 0;
  index_t resolved_steps_ = 0;
};

/// `solve`, with statistics that outlast an error. `checkpoints` may be null.
template <real T>
void solve_on(const run_plan<T>& chosen, rhs<T>& model, view<T> x, time_span span,
              const solve_options& options, const observer<T>& observe,
              solve_statistics& statistics, checkpointer* checkpoints, index_t member,
              const save_taker<T>* taker = nullptr);

}  // namespace rhodes::detail
