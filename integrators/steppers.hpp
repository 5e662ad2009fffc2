// What the loops of `solve` need from a way of stepping. No stepper writes to `from`, and a guarded
// one halts itself, so the last good state survives whatever happens in a step.
#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/methods/step_control.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <array>
#include <functional>
#include <memory>

namespace rhodes::detail {

/// A model, with the count of its evaluations.
template <real T>
struct counted_rhs {
  rhs<T>* model;
  index_t* evaluations;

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

  /// The model may have changed: drop any slope kept from the last step.
  virtual void forget_slope() {}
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
  /// Up to two states' worth of memory that is free between steps.
  [[nodiscard]] virtual std::array<view<T>, 2> idle_buffers() const { return {}; }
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
};

/// A Runge-Kutta pair.
template <real T>
class embedded_stepper : public stepper<T> {
 public:
  /// Takes a step and returns its error estimate.
  virtual view<const T> attempt(view<const T> from, view<T> to, const time_grid& step) = 0;
  /// The next attempt starts where the last one ended.
  virtual void move_on() = 0;
  /// Writes the state at `t` within the last attempt, or returns false if there is no interpolant.
  virtual bool interpolate(view<const T> from, view<const T> to, const time_grid& step, double t,
                           view<T> out) = 0;
};

struct verdict {
  bool accepted = false;
  bool finite = true;
  double reached = 0;    ///< The time of `to`, which may fall short of the step's end.
  double next_step = 0;  ///< A magnitude.
};

/// A stepper with its step-size control.
template <real T>
class adaptive_stepper : public stepper<T> {
 public:
  virtual verdict attempt(view<const T> from, view<T> to, const time_grid& step) = 0;
  virtual void move_on() {}
  /// Writes the state at `t` within the accepted attempt. Later steps are not affected.
  virtual void state_at(view<const T> from, view<const T> to, const time_grid& step, double t,
                        view<T> out) = 0;
  /// For choosing the first step.
  [[nodiscard]] virtual int order() const { return 5; }
};

template <real T>
using fixed_maker = std::function<std::unique_ptr<fixed_stepper<T>>(counted_rhs<T>)>;

/// A method on one path. Either maker is empty if the method cannot step that way.
template <real T>
struct stepping {
  std::string name{};
  rhodes::path path = path::odeint;
  std::string reason{};
  fixed_maker<T> fixed{};
  std::function<std::unique_ptr<adaptive_stepper<T>>(counted_rhs<T>, tolerance)> adaptive{};
};

struct pair_traits {
  int error_order;
  /// The estimate is zero where f does not depend on x, however wrong the step is.
  bool blind_to_time;
};

/// Puts a pair under the RMS norm and the PI controller. `plain` makes the same method with fixed
/// steps, for saves where the pair has no interpolant.
template <real T>
std::unique_ptr<adaptive_stepper<T>> control_pair(counted_rhs<T> f, tolerance allowed,
                                                  std::unique_ptr<embedded_stepper<T>> pair,
                                                  pair_traits traits, fixed_maker<T> plain);

/// The built-in methods as Odeint's own steppers.
template <real T>
stepping<T> odeint_stepping(method which, tolerance allowed);

}  // namespace rhodes::detail
