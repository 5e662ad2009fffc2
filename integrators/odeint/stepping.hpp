// Any Odeint stepper on `state`, in the form that the loops of `solve` drive.
#pragma once

#include <rhodes/integrators/odeint/traits.hpp>
#include <rhodes/integrators/steppers/steppers.hpp>

#include <boost/numeric/odeint/stepper/controlled_step_result.hpp>
#include <boost/numeric/odeint/stepper/stepper_categories.hpp>
#include <boost/numeric/odeint/util/odeint_error.hpp>

#include <utility>

namespace rhodes::detail {

namespace odeint = boost::numeric::odeint;

template <class Stepper, class Tag>
concept stepper_of_kind = std::is_base_of_v<Tag, typename Stepper::stepper_category>;

template <class Stepper>
concept keeps_last_dxdt = stepper_of_kind<Stepper, odeint::explicit_error_stepper_fsal_tag>;

/// Drops what a stepper remembers of earlier steps, if it remembers anything.
template <class Stepper>
void clear_history([[maybe_unused]] Stepper& stepper) {
  if constexpr (requires { stepper.reset(); }) stepper.reset();
}

/// It puts what it remembers into a checkpoint, or back. The state is there for its size.
template <class Stepper>
concept serializes = requires(Stepper stepper, archive ar, typename Stepper::state_type like) {
  stepper.serialize(ar, like);
};

template <real T, class Stepper>
void serialize_history([[maybe_unused]] const archive& ar, [[maybe_unused]] Stepper& stepper,
                       [[maybe_unused]] counted_rhs<T> f) {
  if constexpr (serializes<Stepper>)
    stepper.serialize(ar, state<T>(f.context(), ar.reads() ? f.size() : 0));
}

template <real T>
void resize_like(state<T>& x, const state<T>& like) {
  if (!odeint::same_size(x, like)) odeint::resize(x, like);
}

/// The model as an Odeint system during one step, with Odeint's times held inside that step.
template <real T>
struct odeint_system {
  counted_rhs<T> f;
  time_grid step;
  /// -1 makes a backward step look like a forward one, in the time -t.
  double sign = 1;

  void operator()(const state<T>& x, state<T>& dxdt, double t) const {
    f.evaluate(x, dxdt, step.clamp(sign * t));
    if (sign < 0) operations::scale<>(-1)(f.context(), view_of(dxdt));
  }

  [[nodiscard]] state<T> wrap(view<const T> values) const {
    return borrow<T>(f.context(), {const_cast<T*>(values.data()), values.size(), values.space()});
  }
};

template <real T, class Stepper>
class odeint_fixed final : public fixed_stepper<T> {
 public:
  odeint_fixed(counted_rhs<T> f, const Stepper& fresh) : f_(f), fresh_(fresh), stepper_(fresh) {}

  void advance(view<const T> from, view<T> to, const step_run& steps) override {
    take(stepper_, from, to, steps.grid, steps.grid.at(steps.first));
  }

  void side_step(view<const T> from, view<T> to, const time_grid& step) override {
    Stepper without_history = fresh_;
    take(without_history, from, to, step, step.origin);
  }

  void forget_dxdt() override { clear_history(stepper_); }
  void serialize(const archive& ar) override { serialize_history(ar, stepper_, f_); }

 private:
  void take(Stepper& stepper, view<const T> from, view<T> to, const time_grid& grid, double t) {
    const odeint_system<T> system{f_, grid};
    const state<T> in = system.wrap(from);
    state<T> out = system.wrap(to);
    stepper.do_step(system, in, t, out, grid.dt);
  }

  counted_rhs<T> f_;
  Stepper fresh_;
  Stepper stepper_;
};

template <real T, class Stepper>
class odeint_pair final : public adaptive_stepper<T> {
 public:
  odeint_pair(counted_rhs<T> f, Stepper fresh)
      : f_(f), stepper_(std::move(fresh)), error_(f.context(), f.size()) {
    if constexpr (keeps_last_dxdt<Stepper>) first_dxdt_ = last_dxdt_ = error_;
  }

  error_estimate<T> attempt(view<const T> from, view<T> to, const member_steps& steps) override {
    const time_grid& step = steps.lone();
    const odeint_system<T> system{f_, step};
    const state<T> in = system.wrap(from);
    state<T> out = system.wrap(to);
    if constexpr (keeps_last_dxdt<Stepper>) {
      // The stepper's own copy of the derivative would be wrong after a rejection.
      if (!std::exchange(knows_dxdt_, true)) system(in, first_dxdt_, step.origin);
      stepper_.do_step(system, in, first_dxdt_, step.origin, out, last_dxdt_, step.dt, error_);
    } else {
      stepper_.do_step(system, in, step.origin, out, step.dt, error_);
    }
    return {error_.data()};
  }

  bool interpolate([[maybe_unused]] view<const T> from, [[maybe_unused]] view<const T> to,
                   [[maybe_unused]] const time_grid& step, [[maybe_unused]] double t,
                   [[maybe_unused]] view<T> out) override {
    if constexpr (keeps_last_dxdt<Stepper>) {
      const odeint_system<T> system{f_, step};
      state<T> between = system.wrap(out);
      stepper_.calc_state(t, between, system.wrap(from), first_dxdt_, step.origin, system.wrap(to),
                          last_dxdt_, step.end);
    }
    return keeps_last_dxdt<Stepper>;
  }

  void move_on() override { first_dxdt_.swap(last_dxdt_); }
  void forget_dxdt() override { knows_dxdt_ = false; }
  void serialize([[maybe_unused]] const archive& ar) override {
    if constexpr (keeps_last_dxdt<Stepper>) serialize_dxdt(ar, knows_dxdt_, view_of(first_dxdt_));
  }

 private:
  counted_rhs<T> f_;
  Stepper stepper_;
  state<T> error_;
  state<T> first_dxdt_;
  state<T> last_dxdt_;
  bool knows_dxdt_ = false;
};

/// A controlled or dense-output stepper, which chooses its own steps. Odeint's Bulirsch-Stoer
/// compares signed steps, so these always see time run forwards.
template <real T, class Stepper>
class odeint_adaptive final : public adaptive_stepper<T> {
 public:
  /// `with_atol` makes the stepper for another absolute tolerance, and may be empty.
  odeint_adaptive(counted_rhs<T> f, const Stepper& fresh,
                  std::function<Stepper(double)> with_atol = {})
      : f_(f), fresh_(fresh), stepper_(fresh), with_atol_(std::move(with_atol)) {}

  void follow_atol(double atol) override {
    if constexpr (std::is_copy_assignable_v<Stepper>) {
      if (!with_atol_ || std::exchange(atol_, atol) == atol) return;
      stepper_ = fresh_ = with_atol_(atol);
    }
  }

  std::optional<step_result> attempt_by_itself(view<const T> from, view<T> to, step_driver& driver,
                                               const step_limits& interval) override {
    const time_grid step = driver.propose(interval);
    const odeint_system<T> system{f_, step, step.dt < 0 ? -1.0 : 1.0};
    // These steppers start afresh unless they get the very step that they proposed.
    const bool as_proposed = step.origin + system.sign * proposed_ == step.end;
    const double size = as_proposed ? proposed_ : abs(step.dt);
    step_result outcome = try_step(system, from, to, size, as_proposed);
    if (outcome.accepted && !vector_norms<T>::all_finite(f_.context(), to)) {
      forget_dxdt();
      outcome = {.finite = false, .next_step = size / 5};
    } else {
      proposed_ = outcome.next_step;
    }
    return outcome;
  }

  bool interpolate([[maybe_unused]] view<const T> from, view<const T> /*to*/, const time_grid& step,
                   double t, view<T> out) override {
    const odeint_system<T> system{f_, one_step(step.origin, t), step.dt < 0 ? -1.0 : 1.0};
    state<T> x = system.wrap(out);
    if constexpr (dense) {
      stepper_.calc_state(system.sign * t, x);
    } else {
      copy(f_.context(), from, out);
      cross(system, x);
    }
    return true;
  }

  void forget_dxdt() override {
    proposed_ = 0;
    clear_history(stepper_);
  }

  void serialize(const archive& ar) override {
    ar("proposed_step", proposed_);
    serialize_history(ar, stepper_, f_);
  }

 private:
  static constexpr bool dense = stepper_of_kind<Stepper, odeint::dense_output_stepper_tag>;

  step_result try_step(const odeint_system<T>& system, view<const T> from, view<T> to, double size,
                       [[maybe_unused]] bool as_proposed) {
    double t = system.sign * system.step.origin;
    if constexpr (dense) {
      if (!as_proposed) stepper_.initialize(system.wrap(from), t, size);
      try {
        stepper_.do_step(system);
      } catch (const odeint::step_adjustment_error&) {
        return {};
      }
      // It retries by itself, so it may have gone less far, or by rounding nowhere.
      const double now = stepper_.current_time();
      copy(f_.context(), stepper_.current_state(), to);
      return {.accepted = now != t,
              .reached = now == t + size ? system.step.end : system.step.clamp(system.sign * now),
              .next_step = now != t ? stepper_.current_time_step() : 0};
    } else {
      // In place, since Odeint's other form does not compile for Dormand-Prince.
      copy(f_.context(), from, to);
      state<T> x = system.wrap(to);
      const bool accepted = stepper_.try_step(system, x, t, size) == odeint::success;
      return {.accepted = accepted, .reached = system.step.end, .next_step = size};
    }
  }

  // Integrates across part of an accepted step, with a stepper of its own.
  void cross(const odeint_system<T>& system, state<T>& x) const {
    Stepper stepper = fresh_;
    double t = system.sign * system.step.origin;
    const double end = system.sign * system.step.end;
    double size = end - t;
    for (int attempts = 0; t < end; ++attempts) {
      if (attempts == 10000) {
        throw solve_error(ending::too_many_steps, system.step.origin,
                          text("the save at t = ", system.step.end, " could not be reached"));
      }
      const bool last = size >= end - t;
      if (last) size = end - t;
      if (stepper.try_step(system, x, t, size) == odeint::success && last) return;
    }
  }

  counted_rhs<T> f_;
  Stepper fresh_;
  Stepper stepper_;
  std::function<Stepper(double)> with_atol_;
  double atol_ = tolerance::usual;
  double proposed_ = 0;
};

template <real T, class Stepper>
stepping<T> stepping_of(Stepper fresh) {
  static_assert(std::is_same_v<typename Stepper::state_type, state<T>>,
                "the stepper's state type must be rhodes::state, in the model's precision");
  static_assert(std::is_same_v<typename Stepper::time_type, double>,
                "the stepper's time type must be double");
  clear_history(fresh);
  stepping<T> steps_by{.name = "this stepper", .reason = "an Odeint stepper was given"};
  steps_by.hides_history = !serializes<Stepper> && (requires { fresh.reset(); } ||
                                                    !stepper_of_kind<Stepper, odeint::stepper_tag>);
  if constexpr (stepper_of_kind<Stepper, odeint::stepper_tag>) {
    steps_by.order = fresh.order();
    steps_by.fixed = [fresh](counted_rhs<T> f) {
      return std::make_unique<odeint_fixed<T, Stepper>>(f, fresh);
    };
  } else {
    steps_by.controls_itself = true;
    steps_by.adaptive = [fresh](counted_rhs<T> f, const tolerance& /*its own is used*/) {
      return std::make_unique<odeint_adaptive<T, Stepper>>(f, fresh);
    };
  }
  if constexpr (stepper_of_kind<Stepper, odeint::error_stepper_tag>) {
    steps_by.error_order = fresh.error_order();
    steps_by.adaptive = [fresh](counted_rhs<T> f, const tolerance& /*allowed*/) {
      return std::make_unique<odeint_pair<T, Stepper>>(f, fresh);
    };
    // Of Odeint's pairs only Fehlberg's is of so high an order.
    if (fresh.error_order() == 7) steps_by.adaptive = checked_by_halving<T>(steps_by.adaptive);
  }
  return steps_by;
}

}  // namespace rhodes::detail
