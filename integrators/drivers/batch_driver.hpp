// The drivers of a sweep's members. A family's kernel may hold the whole loop. Otherwise the host
// drives, and does as `member_loop` would.
#pragma once

#include <rhodes/integrators/checkpoint/archive.hpp>
#include <rhodes/integrators/events/event_set.hpp>
#include <rhodes/integrators/plan.hpp>

#include <map>

namespace rhodes::detail {

/// No launch is planned to take longer, so that a member that stalls cannot hang the GPU.
inline constexpr index_t nanoseconds_per_launch = 500'000'000;

/// The steps that members take in lockstep between two looks. It does not depend on their number,
/// so neither does the state that a failed one keeps.
inline index_t lockstep_run(const context& ctx, std::size_t scalar_bytes, const member_plan& plan) {
  return std::clamp<index_t>(
      nanoseconds_per_launch / slowness(ctx, scalar_bytes) / plan.attempt_work, 1, 256);
}

template <real T>
class batch_driver {
 public:
  virtual ~batch_driver() = default;

  /// Takes the members on, for a bounded time.
  virtual void run_members(const member_run<T>& run) = 0;
  /// With delays, writes f at the states `x` with the members' past as it is, or `at_rest` with `x`
  /// as the past, and returns true.
  virtual bool evaluate_with_past(const member_run<T>& /*run*/, const T* /*x*/, bool /*at_rest*/,
                                  T* /*out*/) {
    return false;
  }
  /// What it carries from one launch to the next, for a checkpoint.
  virtual void serialize(const archive& /*ar*/) {}
};

/// What a driver on the host is made from. All must outlive it.
template <real T>
struct batch_problem {
  rhs<T>& model;
  const run_plan<T>& plan;
  const solve_options& options;
  const member_axis& members;
  T* x;
  const save_schedule& saves;
  noise_and_delays<T>* forced;  ///< It may be null.
  const tolerance& allowed;
  member_scope as_member;
  std::vector<event_record>& log;
  /// Is told of members' failures, where there is more to say than the ending.
  std::function<void(index_t member, const std::string&)> explain;
};

/// The same fixed steps for all members. One that fails keeps the state from the start of that run
/// of steps.
template <real T>
std::unique_ptr<batch_driver<T>> lockstep_driver(const batch_problem<T>& problem);

/// Steps of each member's own, by `adaptive_loop`.
template <real T>
std::unique_ptr<batch_driver<T>> own_steps_driver(const batch_problem<T>& problem);

}  // namespace rhodes::detail
