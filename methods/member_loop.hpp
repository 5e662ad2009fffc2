// One member's steps in one launch, with its own sizes, saves, events and ending. Each of its
// threads runs all of this, and they agree on every branch. Beside what member_steppers.hpp lists,
// a problem has `stores()`, `leads()`, `is_steady(x, dxdt, t)` and `may_coast`, and with
// `has_inputs` a `look_ahead(x, query)` over its `sites()`.
#pragma once

#include <rhodes/methods/member_events.hpp>
#include <rhodes/methods/member_steppers.hpp>

namespace rhodes::detail {

template <class Problem, class Stepper>
class member_loop {
 public:
  using value = typename Problem::value;
  using T = typename Problem::scalar;

  RHODES_INLINE static void run(Problem& problem, const typename Stepper::coefficients& method,
                                const member_run<T>& run, index_t member) {
    member_state mine = run.resume(member);
    if (mine.driver.how != ending::reached) return;
    typename Stepper::storage storage;
    Stepper stepper(problem, method, storage);
    member_loop(problem, run, member, mine).advance(stepper);
  }

 private:
  template <class>
  friend class member_lanes;

  enum class pause { none, for_window, for_log, for_check };
  static constexpr bool has_events = Problem::events > 0;

  RHODES_INLINE member_loop(Problem& problem, const member_run<T>& run, index_t member,
                            member_state& mine)
      : problem_(problem),
        run_(run),
        member_(member),
        mine_(mine),
        events_(problem, run, member),
        allowed_(problem, run, member),
        x_(load(run.x)),
        steps_before_(mine.driver.steps) {
    // One that has arrived may be back for its saves, and has stored no derivative.
    if (mine.knows_dxdt > 0 && mine.driver.goes_on(run.interval)) dxdt_ = load(run.derivatives);
    if (Problem::has_inputs && !run.fresh) inputs_ = run.input_clocks[member];
    if (run.restarts) inputs_.forget();
  }

  RHODES_INLINE void advance(Stepper& stepper) {
    step_driver& driver = mine_.driver;
    pause why = save_current(driver.t);
    for (int left = run_.attempts_per_launch;
         left > 0 && why == pause::none && driver.goes_on(run_.interval); --left) {
      const int knew_dxdt = mine_.knows_dxdt;
      if (knew_dxdt <= 0)
        why = start();
      else if (has_window(why))
        why = step_once(stepper, left);
      review(why, knew_dxdt);
    }
    leave(why);
  }

  RHODES_INLINE void review(pause why, int knew_dxdt) {
    if (why == pause::none && mine_.driver.how == ending::reached && mine_.knows_dxdt > 0)
      allowed_.update(x_, dxdt_, mine_.driver, knew_dxdt <= 0, knew_dxdt < 0);
  }

  RHODES_INLINE void leave(pause why) {
    // No thread of the member may still be reading what the leader is about to write.
    problem_.total(0.0);
    store(run_.x + member_ * run_.size, x_);
    if (mine_.driver.goes_on(run_.interval)) store(run_.derivatives + member_ * run_.size, dxdt_);
    events_.keep();
    if (!problem_.leads()) return;
    if (Problem::has_inputs) run_.input_clocks[member_] = inputs_;
    if (why == pause::for_check) run_.counts->doubtful = 1;
    run_.leave(member_, mine_, why == pause::for_window);
  }

  RHODES_INLINE pause step_once(Stepper& stepper, int& left) {
    const auto& interval = limits();
    time_grid step = propose(interval);
    const double square = attempt(stepper, step, interval, left);
    return conclude(stepper, step, interval, square);
  }

  RHODES_INLINE time_grid propose(const step_limits& interval) {
    if (run_.follows_saves) mine_.driver.stay_before(run_.horizon(mine_));
    return mine_.driver.propose(interval);
  }

  RHODES_INLINE pause conclude(Stepper& stepper, const time_grid& step, const step_limits& interval,
                               double square) {
    if (step_driver::accepts(square, interval)) return accept(stepper, step, interval, square);
    reject(step, interval, square);
    return pause::none;
  }

  /// Crosses a switch or looks ahead, if it must, and says whether a step can follow.
  RHODES_INLINE bool has_window([[maybe_unused]] pause& why) {
    if constexpr (Problem::has_inputs) {
      step_driver& driver = mine_.driver;
      const step_limits interval = scheduled_interval();
      if (inputs_.cross_switch(driver, interval, problem_.sites())) {
        mine_.knows_dxdt = 0;
        why = save_current(driver.t);
        return false;
      }
      if (inputs_.is_spent(driver, interval))
        inputs_.open(problem_.look_ahead(x_, inputs_.query(driver, interval)), driver, interval);
      return !inputs_.is_spent(driver, interval) && driver.how == ending::reached;
    }
    return true;
  }

  RHODES_INLINE pause start() {
    step_driver& driver = mine_.driver;
    dxdt_ = problem_.f(x_, driver.t);
    if (driver.size == 0) driver.size = choose_first_step();
    if constexpr (has_events) {
      events_.rearm(x_, dxdt_, driver);
      if (events_.fires() &&
          save_current(last_save_at(driver.t, driver, run_.interval)) != pause::none)
        return pause::for_window;
      if (!events_.record(driver.t)) return pause::for_log;
      events_.act_between_steps(x_, driver);
      if (events_.fires()) {
        forget();
        return pause::none;
      }
    }
    mine_.knows_dxdt = 1;
    if (mine_.has_scales == 0) allowed_.begin(x_);
    mine_.has_scales = 1;
    return pause::none;
  }

  RHODES_INLINE void forget() {
    mine_.knows_dxdt = -1;
    inputs_.forget();
  }

  RHODES_INLINE decltype(auto) scheduled_interval() const {
    if constexpr (has_events)
      return events_.limit(mine_.driver.t);
    else
      return (run_.interval);
  }
  /// Without inputs or events, it stays in the kernel's constant memory.
  RHODES_INLINE decltype(auto) limits() const {
    if constexpr (Problem::has_inputs)
      return inputs_.limit(scheduled_interval(), mine_.driver.t);
    else
      return scheduled_interval();
  }

  /// Attempts `step`, and goes on from it for as long as the driver can coast. The last attempt is
  /// still to be judged.
  RHODES_INLINE double attempt(Stepper& stepper, time_grid& step, const step_limits& interval,
                               int& left) {
    if constexpr (!Problem::may_coast) {
      return stepper.attempt(x_, dxdt_, step, interval, allowed_);
    } else {
      step_driver& driver = mine_.driver;
      const clearance clear = clearance_in(interval);
      const int last = last_to_coast(interval, left);
      for (;; --left) {
        const double square = stepper.attempt(x_, dxdt_, step, interval, allowed_);
        if (left <= last || !driver.coast(step, square, clear, interval)) return square;
        if (!pi_controller::accepts(square)) continue;
        x_ = stepper.result;
        dxdt_ = stepper.end_dxdt;
      }
    }
  }

  [[nodiscard]] RHODES_INLINE clearance clearance_in(const step_limits& interval) const {
    clearance clear =
        run_.steady_rate < 0 ? mine_.driver.clearance_to(next_save_, interval) : clearance();
    clear.least_step = max(clear.least_step, run_.least_unreviewed_step());
    return clear;
  }

  /// The value of `left` at which the driver must judge an attempt.
  [[nodiscard]] RHODES_INLINE int last_to_coast(const step_limits& interval, int left) const {
    const index_t allowed =
        min(interval.max_attempts, allowed_.next_review()) - mine_.driver.attempts();
    return allowed < left ? left - static_cast<int>(allowed) + 1 : 1;
  }

  RHODES_INLINE pause accept(Stepper& stepper, const time_grid& step, const step_limits& interval,
                             double square) {
    step_driver& driver = mine_.driver;
    double cut = step.end;
    double saved = cut;
    bool is_cut = false;
    if constexpr (has_events) {
      cut = events_.first_in(stepper, x_, step);
      if (is_nan(cut)) {
        driver.how = ending::not_finite;
        return pause::none;
      }
      saved = events_.fires() ? last_save_at(cut, driver, interval) : cut;
      is_cut = events_.fires() || cut != step.end;
    }
    const auto state_at = [&](double t) {
      if (has_events && interval.reaches(t, cut)) t = cut;
      return t == step.end ? stepper.result : stepper.at(x_, step, t);
    };
    if (interval.reaches(saved, next_save_) && save_until(saved, state_at) != pause::none)
      return pause::for_window;
    if constexpr (has_events) {
      if (!events_.record(cut)) return pause::for_log;
    }

    const bool needs_check = interval.fixed != 0 && may_be_unstable(stepper, step);
    step_result outcome = driver.judge(step, square, interval);
    if constexpr (has_events) outcome.cut_short(step, cut);
    driver.conclude(outcome, interval);
    x_ = is_cut ? state_at(cut) : stepper.result;
    dxdt_ = stepper.end_dxdt;
    if constexpr (has_events) {
      events_.move_on(x_, step, driver);
      if (is_cut || events_.is_on_schedule(driver.t)) forget();
    }
    end_if_steady();
    return needs_check ? pause::for_check : pause::none;
  }

  RHODES_INLINE void end_if_steady() {
    if (mine_.knows_dxdt > 0 && mine_.driver.how == ending::reached && is_steady())
      mine_.driver.how = ending::steady;
  }

  /// Whether f changed by much of itself in a fixed step. The host then checks the stability, at
  /// ever longer intervals.
  RHODES_INLINE bool may_be_unstable(Stepper& stepper, const time_grid& step) {
    const index_t taken = mine_.driver.steps - steps_before_ + 1;
    if (!run_.pauses_to_check || (4 * taken <= steps_before_ && step.end != run_.interval.end))
      return false;
    return is_doubtful(
        problem_.total(defects(step.dt, x_, dxdt_, stepper.result, stepper.end_dxdt)));
  }

  /// The squares of a step's distance from the trapezoid rule, of its increments, and of its start.
  RHODES_INLINE static vec<double, 3> defects(double dt, value x, value dxdt, value result,
                                              value end_dxdt) {
    vec<double, 3> sums{};
    RHODES_UNROLL_FIELDS
    for (int k = 0; k < width<value>; ++k) {
      const double first = dt * part(dxdt, k);
      const double last = dt * part(end_dxdt, k);
      const double defect = part(result, k) - part(x, k) - (first + last) / 2;
      sums += {defect * defect, first * first + last * last, double{part(x, k)} * part(x, k)};
    }
    return sums;
  }
  RHODES_INLINE static bool is_doubtful(const vec<double, 3>& sums) {
    return sums[0] > 0.05 * sums[1] && sums[0] > 1e-10 * sums[2];
  }

  RHODES_INLINE void reject(const time_grid& step, const step_limits& interval, double square) {
    step_driver& driver = mine_.driver;
    driver.conclude(driver.judge(step, square, interval), interval);
    if (!driver.is_at_edge()) return;
    double stuck = 0;
    RHODES_UNROLL
    for (int k = 0; k < width<value>; ++k)
      stuck += driver.rounds_away(part(x_, k), part(dxdt_, k), interval) ? 1 : 0;
    if (problem_.total(stuck) > 0) driver.how = ending::not_finite;
  }

  RHODES_INLINE bool rests(value dxdt, double t) {
    if (Problem::has_criterion && problem_.is_steady(x_, dxdt, t)) return true;
    if (run_.steady_rate < 0) return false;
    double moving = 0;
    RHODES_UNROLL
    for (int k = 0; k < width<value>; ++k) moving += abs(part(dxdt, k)) <= run_.steady_rate ? 0 : 1;
    return problem_.total(moving) == 0;
  }

  RHODES_INLINE bool is_steady() {
    const double now = mine_.driver.t;
    if (!rests(dxdt_, now)) return false;
    if (run_.rest_stride == 0) return true;
    if (run_.interval.has_more() || run_.interval.reaches(unrest_, now)) return false;
    const auto look = [&](const input_query& query) {
      if constexpr (Problem::has_inputs)
        return problem_.look_ahead(x_, query);
      else
        return input_window();
    };
    unrest_ = first_unrest(now, run_.interval, run_.rest_stride, look, [&](double later) {
      if constexpr (has_events) {
        if (events_.awaits(x_, now, later)) return false;
      }
      return rests(problem_.f(x_, later), later);
    });
    return is_nan(unrest_);
  }

  RHODES_INLINE double choose_first_step() {
    const double t = mine_.driver.t;
    const step_limits& interval = run_.interval;
    const auto norm = [&](const value& values) {
      return sqrt(allowed_.square(allowed_.template sums<false>(values, x_, x_)));
    };
    const double dxdt_norm = norm(dxdt_);
    const double probe = min(probe_step(norm(x_), dxdt_norm), abs(interval.end - t));
    const value later = problem_.f(x_ + static_cast<T>(interval.direction * probe) * dxdt_,
                                   one_step(t, interval.end).clamp(t + interval.direction * probe));
    return first_step(probe, dxdt_norm, norm(later - dxdt_) / probe, interval.exponent);
  }

  template <class StateAt>
  RHODES_INLINE pause save_until(double t, const StateAt& state_at) {
    const bool done = run_.save_until(t, member_, mine_,
                                      [&](double time, T* place) { store(place, state_at(time)); });
    next_save_ = run_.next_save(mine_);
    return done ? pause::none : pause::for_window;
  }
  RHODES_INLINE pause save_current(double until) {
    return save_until(until, [&](double /*t*/) { return x_; });
  }

  [[nodiscard]] RHODES_INLINE value load(const T* all) const {
    value loaded;
    RHODES_UNROLL
    for (int k = 0; k < width<value>; ++k)
      part(loaded, k) = all[member_ * run_.size + problem_.place(k)];
    return loaded;
  }

  RHODES_INLINE void store(T* state, value values) const {
    if (!problem_.stores()) return;
    RHODES_UNROLL
    for (int k = 0; k < width<value>; ++k) state[problem_.place(k)] = part(values, k);
  }

  Problem& problem_;
  const member_run<T>& run_;
  index_t member_;
  member_state& mine_;
  member_events<Problem> events_;
  member_tolerance<Problem> allowed_;
  input_clock inputs_;
  value x_;
  value dxdt_{};
  index_t steps_before_;
  double next_save_ = 0;
  double unrest_ = no_number;  ///< A later time at which an input would move the state.
};

}  // namespace rhodes::detail
