// What the loops of `solve` need from a way of stepping. Only the low-storage stepper writes to
// `from`, and a guarded one halts itself, so the last good state survives whatever happens in a
// step.
#pragma once

#include <rhodes/integrators/checkpoint/archive.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/integrators/vectors/error_norm.hpp>
#include <rhodes/rhs/model_kernels.hpp>

#include <array>
#include <functional>
#include <memory>
#include <span>

namespace rhodes::detail {

template <real T>
class noise_and_delays;
template <real T>
class tapped_saves;

/// f of a batch, with the count of its evaluations. A solve is a batch of one.
template <real T>
struct counted_rhs {
  rhs<T>* model;
  index_t* evaluations;
  noise_and_delays<T>* forced = nullptr;  ///< Null without noise or delays.
  const member_axis* members = nullptr;   ///< Null for the model itself.

  [[nodiscard]] const rhodes::context& context() const { return model->context(); }
  [[nodiscard]] index_t count() const { return members != nullptr ? members->count : 1; }
  /// Of all members.
  [[nodiscard]] index_t size() const { return count() * model->size(); }

  /// Only a sweep's members have `gates`.
  [[nodiscard]] member_axis axis(step_clocks gates = {}) const {
    if (members == nullptr) return {};
    return {members->count, members->size, members->equations, gates};
  }

  void evaluate(view<const T> x, view<T> dxdt, stage_time t, step_clocks gates = {}) const {
    ++*evaluations;
    if (members == nullptr) return model->evaluate(x, dxdt, t);
    stage<T> work = evaluation_stage(x.data(), dxdt.data(), t);
    work.members = axis(gates);
    kernels_of(*model).run_stage(work);
  }
};

template <real T>
class stepper {
 public:
  stepper() = default;
  stepper(const stepper&) = delete;
  stepper& operator=(const stepper&) = delete;
  virtual ~stepper() = default;

  /// The model may have changed: drop any derivative kept from the last step.
  virtual void forget_dxdt() {}
  /// What it carries from one attempt to the next, for a checkpoint.
  virtual void serialize(const archive& /*ar*/) {}
};

struct guarded_progress {
  index_t steps;
  bool in_next;  ///< Where their result is. After a halt, the other buffer has what was refused.
};

/// Fixed steps under a `step_guard`. Two buffers take turns, and one always holds a good state.
template <real T>
class guarded_stepper {
 public:
  virtual ~guarded_stepper() = default;
  /// Stops before a step, or a few taken together, whose result is NaN or exceeds `bound`. It
  /// waits for them. It fills the rows of any `taps`.
  virtual guarded_progress advance_within(view<T> current, view<T> next, const step_run& steps,
                                          double bound, tapped_saves<T>* taps) = 0;
};

template <real T>
class fixed_stepper : public stepper<T> {
 public:
  virtual void advance(view<const T> from, view<T> to, const step_run& steps) = 0;
  /// The same, if its kernel can fill the rows of `taps` on the way. Otherwise it does nothing.
  virtual bool advance_tapped(view<const T> /*from*/, view<T> /*to*/, const step_run& /*steps*/,
                              tapped_saves<T>& /*taps*/) {
    return false;
  }
  /// One step of another size, which leaves the stepper's history alone.
  virtual void side_step(view<const T> from, view<T> to, const time_grid& step) {
    advance(from, to, {step});
  }
  /// The most steps for one `advance`. If that is more than 1, a run can be repeated.
  [[nodiscard]] virtual index_t longest_run() const { return 1; }
  /// If there is one, `advance` takes only single steps.
  [[nodiscard]] virtual guarded_stepper<T>* guarded() { return nullptr; }
  /// If it has one, `advance` overwrites `from`. It is free between steps.
  [[nodiscard]] virtual view<T> only_register() const { return {}; }
  /// Up to two states' worth of memory that is free between steps.
  [[nodiscard]] virtual std::array<view<T>, 2> idle_buffers() const { return {only_register()}; }
};

template <real T>
class stage_sequence;

/// The step that each member is to attempt.
struct member_steps {
  step_clocks clocks;
  /// The same on the host, for a solve outside a graph.
  std::optional<time_grid> known{};
  /// The driver has taken the first stage's sum, where that is `stage_sequence::opening`'s.
  bool is_opened = false;
  /// The clocks on the host, for a stepper that `adapts_on_host`.
  step_clocks on_host{};
  const attempt_marks* marks = nullptr;  ///< As far apart as the clocks.

  [[nodiscard]] stage_time at(double fraction) const {
    return known ? stage_time(known->at(0, fraction)) : stage_time(clocks, 0, fraction);
  }
  /// For a stepper that takes no batch.
  [[nodiscard]] const time_grid& lone() const {
    return known.value();  // NOLINT(bugprone-unchecked-optional-access)
  }
};

enum class member_news { accepted, rejected, changed };

/// The contract of a step of any size: its result, its error and its dense output, for all members.
template <real T>
class adaptive_stepper : public stepper<T> {
 public:
  virtual error_estimate<T> attempt(view<const T> /*from*/, view<T> /*to*/,
                                    const member_steps& /*steps*/) {
    return {};
  }
  /// In its place, for one that controls its own error: the step that the driver proposes.
  virtual std::optional<step_result> attempt_by_itself(view<const T> /*from*/, view<T> /*to*/,
                                                       step_driver& /*driver*/,
                                                       const step_limits& /*interval*/) {
    return {};
  }
  /// For such a one: the default absolute tolerance is now this.
  virtual void follow_atol(double /*atol*/) {}

  /// The state at `t` of a member whose last attempt was `step`, as a sum with no `out` over the
  /// batch's vectors. Empty if it has no dense output of that form.
  virtual std::optional<combination<T>> dense_output(view<const T> /*from*/, view<const T> /*to*/,
                                                     const time_grid& /*step*/, double /*t*/) {
    return {};
  }
  /// Otherwise it may write that state itself, and return true.
  virtual bool interpolate(view<const T> /*from*/, view<const T> /*to*/, const time_grid& /*step*/,
                           double /*t*/, view<T> /*out*/) {
    return false;
  }

  /// A solve's next attempt starts where the last one ended.
  virtual void move_on() {}
  /// f at the end of the last attempt, if that is known. On a rank with no values it may be null.
  [[nodiscard]] virtual std::optional<const T*> end_dxdt() const { return {}; }
  /// If a graph can take its attempts, what they consist of.
  [[nodiscard]] virtual stage_sequence<T>* stages() { return nullptr; }

  /// Whether the host must see each attempt. The rest is for such a stepper.
  [[nodiscard]] virtual bool adapts_on_host() const { return false; }
  /// Before these members' next attempts, which start at their drivers' times.
  virtual void prepare(view<const T> /*from*/, std::span<const index_t> /*ready*/,
                       std::span<const member_state> /*all*/) {}
  [[nodiscard]] virtual double longest_step(index_t /*member*/) const { return infinity; }
  virtual void note(index_t /*member*/, member_news /*what*/) {}
};

template <real T>
using adaptive_maker =
    std::function<std::unique_ptr<adaptive_stepper<T>>(counted_rhs<T>, const tolerance&)>;
template <real T>
using fixed_maker = std::function<std::unique_ptr<fixed_stepper<T>>(counted_rhs<T>)>;

/// A method on one path. A maker is empty if the method cannot step that way.
template <real T>
struct stepping {
  std::string name{};
  rhodes::path path = path::odeint;
  std::string reason{};
  fixed_maker<T> fixed{};
  adaptive_maker<T> adaptive{};
  /// For fixed steps that are looked at one by one. Without it, `fixed` serves.
  adaptive_maker<T> watched{};
  int order = 5;
  int error_order = 5;
  /// Whether `adaptive` and `watched` take a batch, with a step for each member.
  bool steps_members = false;
  /// Whether it is resident by trips through memory, which take a batch as stages do.
  bool takes_trips = false;
  /// An Odeint stepper that has a controller and tolerances of its own.
  bool controls_itself = false;
  /// A user's stepper with a memory that no checkpoint can reach, in fixed or adaptive steps.
  bool hides_history = false;
};

/// For a pair whose estimate is zero where f does not depend on x, however wrong the step is. Each
/// attempt is also held against two of half the size.
template <real T>
adaptive_maker<T> checked_by_halving(adaptive_maker<T> pair);

/// Fixed steps of `size`, one by one.
template <real T>
std::unique_ptr<adaptive_stepper<T>> one_by_one(counted_rhs<T> f, const fixed_maker<T>& plain,
                                                double size);

/// A built-in method as Odeint's own stepper. It has no makers if Odeint lacks the method.
template <real T>
stepping<T> odeint_stepping(method which, tolerance allowed);

}  // namespace rhodes::detail
