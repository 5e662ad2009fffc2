// What the loops of `solve` need from a way of stepping. Only the low-storage stepper writes to
// `from`, and a guarded one halts itself, so the last good state survives whatever happens in a
// step.
#pragma once

#include <rhodes/integrators/checkpoint/archive.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/methods/driver.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <array>
#include <functional>
#include <memory>

namespace rhodes::detail {

template <real T>
class noise_and_delays;

/// A model, with the count of its evaluations.
template <real T>
struct counted_rhs {
  rhs<T>* model;
  index_t* evaluations;
  noise_and_delays<T>* forced = nullptr;  ///< Null without noise or delays.

  [[nodiscard]] const rhodes::context& context() const { return model->context(); }
  [[nodiscard]] index_t size() const { return model->size(); }

  void evaluate(view<const T> x, view<T> dxdt, stage_time t) const {
    ++*evaluations;
    model->evaluate(x, dxdt, t);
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
  /// waits for them.
  virtual guarded_progress advance_within(view<T> current, view<T> next, const step_run& steps,
                                          double bound) = 0;
};

template <real T>
class fixed_stepper : public stepper<T> {
 public:
  virtual void advance(view<const T> from, view<T> to, const step_run& steps) = 0;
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

/// In the context's memory. Both are null for a step that has none.
template <class T>
struct error_estimate {
  const T* error = nullptr;
  const T* rough = nullptr;
};

template <real T>
class stage_sequence;

/// A stepper that takes one step at a time, of any size.
template <real T>
class stepwise : public stepper<T> {
 public:
  /// The next attempt starts where the last one ended.
  virtual void move_on() {}
  /// f at the end of the last attempt, if that is known. On a rank with no values it may be null.
  [[nodiscard]] virtual std::optional<const T*> end_dxdt() const { return {}; }
  /// If a graph can take its attempts, what they consist of.
  [[nodiscard]] virtual stage_sequence<T>* stages() { return nullptr; }
  /// The longest step that it can take from this state.
  virtual double longest_step(view<const T> /*from*/, double /*t*/) { return infinity; }
};

/// A method with an error estimate.
template <real T>
class embedded_stepper : public stepwise<T> {
 public:
  virtual error_estimate<T> attempt(view<const T> from, view<T> to, const time_grid& step) = 0;
  /// Writes the state at `t` within the last attempt, or returns false if there is no dense output.
  virtual bool interpolate(view<const T> from, view<const T> to, const time_grid& step, double t,
                           view<T> out) = 0;
};

/// A stepper with its step-size control.
template <real T>
class adaptive_stepper : public stepwise<T> {
 public:
  /// Attempts the step that the driver proposes.
  virtual step_result attempt(view<const T> from, view<T> to, step_driver& driver,
                              const step_limits& interval) = 0;
  /// For one that controls its own error: the default absolute tolerance is now this.
  virtual void follow_atol(double /*atol*/) {}
  /// Writes the state at `t` within the accepted attempt. Later steps are not affected.
  virtual void state_at(view<const T> from, view<const T> to, const time_grid& step, double t,
                        view<T> out) = 0;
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
  /// An Odeint stepper that has a controller and tolerances of its own.
  bool controls_itself = false;
  /// A user's stepper with a memory that no checkpoint can reach, in fixed or adaptive steps.
  bool hides_history = false;
};

/// Puts a pair under the error's norm and the driver's controller. `plain` makes the same method
/// with fixed steps, for saves where the pair has no dense output. An estimate that is
/// `blind_to_time` is zero where f does not depend on x, however wrong the step is.
template <real T>
std::unique_ptr<adaptive_stepper<T>> control_pair(counted_rhs<T> f, const tolerance& allowed,
                                                  std::unique_ptr<embedded_stepper<T>> pair,
                                                  fixed_maker<T> plain = {},
                                                  bool blind_to_time = false);

/// Fixed steps of `size`, one by one.
template <real T>
std::unique_ptr<adaptive_stepper<T>> one_by_one(counted_rhs<T> f, const fixed_maker<T>& plain,
                                                double size);

/// A built-in method as Odeint's own stepper. It has no makers if Odeint lacks the method.
template <real T>
stepping<T> odeint_stepping(method which, tolerance allowed);

}  // namespace rhodes::detail
