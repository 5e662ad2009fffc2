// The events of a member that is in one thread. Its problem has `events` of them, with
//   trigger_of(e), event_values(x, t), next_time(e, t, direction)
//   may_hide(e, from, to, step)   `may_hide_crossing` between two states
//   react(e, x, t)                the action, which says whether to go on
#pragma once

#include <rhodes/methods/crossing.hpp>
#include <rhodes/methods/member_run.hpp>

namespace rhodes::detail {

/// What a member keeps between launches.
template <real T, int Count>
struct event_memory {
  watch watches[Count];
  event_pace<T> paces[Count];
};

template <class Problem, int Count = Problem::events>
class member_events {
 public:
  using value = typename Problem::value;
  using T = typename Problem::scalar;

  RHODES_INLINE member_events(Problem& problem, const member_run<T>& run, index_t member)
      : problem_(problem), run_(run), member_(member) {
    if (!run.fresh) kept_ = home();
    for (int e = 0; run.fresh && e < Count; ++e) kept_.paces[e].last = run.interval.start;
  }

  /// The interval as far as the next time on a schedule.
  [[nodiscard]] RHODES_INLINE step_limits limit(double now) const {
    step_limits interval = run_.interval;
    RHODES_UNROLL
    for (int e = 0; e < Count; ++e) {
      if (is_schedule(e)) interval = interval.up_to(now, pending(e, now));
    }
    return interval;
  }
  /// Whether a step has ended at such a time.
  [[nodiscard]] RHODES_INLINE bool is_on_schedule(double now) const {
    bool any = false;
    RHODES_UNROLL
    for (int e = 0; e < Count; ++e)
      any = any || (is_schedule(e) && is_now(pending(e, now), now, run_.interval));
    return any;
  }

  /// Tests the events between steps. Nothing is kept until `act_between_steps`.
  RHODES_INLINE void rearm(const value& x, const value& dxdt, step_driver& driver) {
    const double t = driver.t;
    fires_ = false;
    for (int e = 0; e < Count; ++e) {
      after_[e] = kept_.watches[e];
      found_[e] = {};
      due status = due::no;
      if (is_schedule(e)) {
        const double next = pending(e, t);
        if (is_nan(next)) driver.how = ending::not_finite;
        if (is_now(next, t, run_.interval)) after_[e].value = found_[e].times[0] = next;
      } else {
        status = after_[e].template rearm<T>(
            problem_.trigger_of(e), {t, run_.interval.direction * driver.size}, run_.interval,
            [&](double time, double ahead) { return along(e, x, dxdt, time, ahead); });
      }
      if (status == due::if_reset || status == due::past) status = try_action(e, status, x, driver);
      if (status == due::yes) found_[e].times[0] = t;
      fires_ = fires_ || found_[e].count() > 0;
    }
  }

  RHODES_INLINE void act_between_steps(value& x, step_driver& driver) {
    for (int e = 0; e < Count; ++e) {
      kept_.watches[e] = after_[e];
      kept_.watches[e].time = driver.t;
      if (found_[e].count() > 0) act(e, x, driver, {});
    }
    if (fires_) driver.restart(driver.t);
  }

  /// The time up to which an accepted step stands; NaN if a function is.
  template <class Stepper>
  RHODES_INLINE double first_in(Stepper& stepper, const value& x, const time_grid& step) {
    const auto now = problem_.event_values(stepper.result, step.end);
    const auto on_chord = problem_.event_values(
        x + static_cast<T>(chord_fraction) * (stepper.result - x), step.at(0, chord_fraction));
    bool suspects[Count];
    bool finite = true;
    RHODES_UNROLL
    for (int e = 0; e < Count; ++e) {
      after_[e] = kept_.watches[e];
      suspects[e] = false;
      if (is_schedule(e)) continue;
      const double rate = rate_of<T>(now[e], step.dt, false, [&](double ahead) {
        return along(e, stepper.result, stepper.end_dxdt, step.end, ahead);
      });
      after_[e] = kept_.watches[e].after(step, now[e], rate);
      finite = finite && !is_nan(now[e]);
      const watched_step whole = watched(e, step);
      suspects[e] = whole.has_length() && (whole.is_suspect(on_chord[e]) ||
                                           problem_.may_hide(e, x, stepper.result, step));
    }
    if (!finite) return no_number;
    double cut = step.end;
    RHODES_ROLLED
    for (int e = 0; e < Count; ++e) {
      found_[e] = {};
      if (!suspects[e]) continue;
      watched_step whole = watched(e, step);
      found_[e] = whole.scan<T>(on_interpolant<Stepper>{problem_, stepper, x, step, e}, 1,
                                run_.interval.last);
      after_[e] = whole.after;
      const double end = found_[e].count() > 0 ? found_[e].times[0] : found_[e].clear_until;
      if (run_.interval.reaches(cut, end)) cut = end;
    }
    fires_ = false;
    for (int e = 0; e < Count; ++e) fires_ = fires_ || coincide(found_[e].times[0], cut);
    return cut;
  }

  [[nodiscard]] RHODES_INLINE bool fires() const { return fires_; }

  /// False if the log is full.
  [[nodiscard]] RHODES_INLINE bool record(double cut) const {
    if (!fires_ || run_.log == nullptr) return true;
    int count = 0;
    for (int e = 0; e < Count; ++e) count += takes_place(e, cut) ? 1 : 0;
    index_t place = fetch_add(&run_.counts->logged, count);
    if (place >= run_.log_room) {
      fetch_add(&run_.counts->logged, -count);
      return false;
    }
    for (int e = 0; e < Count; ++e) {
      if (takes_place(e, cut))
        run_.log[place++] = {run_.equations.first_member + member_, e, 0,
                             is_schedule(e) ? found_[e].times[0] : cut};
    }
    return true;
  }

  /// The step has been taken as far as the driver's time, where the state is `x`.
  RHODES_INLINE void move_on(value& x, const time_grid& step, step_driver& driver) {
    if (!fires_ && driver.t == step.end) {
      for (int e = 0; e < Count; ++e) kept_.watches[e] = after_[e];
      return;
    }
    const auto g = problem_.event_values(x, driver.t);
    for (int e = 0; e < Count; ++e) {
      if (is_schedule(e)) continue;
      const watched_step whole = watched(e, step);
      kept_.watches[e] = whole.cut_at(driver.t, g[e], found_[e]);
      if (takes_place(e, driver.t)) act(e, x, driver, whole.approach_to(driver.t, found_[e]));
    }
    driver.restart(driver.t);
  }

  /// Whether time alone would set one off by `later`, if the state stayed as it is.
  [[nodiscard]] RHODES_INLINE bool awaits(const value& x, double now, double later) const {
    const auto g = problem_.event_values(x, later);
    bool any = false;
    RHODES_UNROLL
    for (int e = 0; e < Count; ++e) {
      any = any || (is_schedule(e) ? run_.interval.reaches(later, pending(e, now))
                                   : kept_.watches[e].is_left_for(g[e]) ||
                                         problem_.may_hide(e, x, x, one_step(now, later)));
    }
    return any;
  }

  RHODES_INLINE void keep() const { home() = kept_; }

 private:
  template <class Stepper>
  struct on_interpolant {
    RHODES_INLINE double operator()(double t, double jitter) const {
      value state = stepper.at(x, step, t);
      for (int k = 0; jitter != 0 && k < width<value>; ++k)
        part(state, k) = jittered(part(state, k), k, jitter);
      return problem.event_values(state, jittered_time<T>(t, jitter))[e];
    }
    [[nodiscard]] RHODES_INLINE bool may_hide(double from, double to) const {
      if constexpr (Problem::bounds_events) {
        value ends[2];
        RHODES_ROLLED
        for (int k = 0; k < 2; ++k) ends[k] = stepper.at(x, step, k == 0 ? from : to);
        return problem.may_hide(e, ends[0], ends[1], one_step(from, to));
      } else {
        return false;
      }
    }

    Problem& problem;
    Stepper& stepper;
    const value& x;
    const time_grid& step;
    int e;
  };

  [[nodiscard]] RHODES_INLINE event_memory<T, Count>& home() const {
    return static_cast<event_memory<T, Count>*>(run_.event_memory)[member_];
  }
  [[nodiscard]] RHODES_INLINE watched_step watched(int e, const time_grid& step) const {
    return {kept_.watches[e], after_[e], step, problem_.trigger_of(e)};
  }
  [[nodiscard]] RHODES_INLINE bool takes_place(int e, double t) const {
    return coincide(found_[e].times[0], t) || (is_schedule(e) && found_[e].count() > 0);
  }

  [[nodiscard]] RHODES_INLINE static bool is_schedule(int e) {
    return Problem::trigger_of(e).kind == trigger::form::schedule;
  }
  [[nodiscard]] RHODES_INLINE double pending(int e, double now) const {
    return kept_.watches[e].pending(now, run_.interval, [&](double t) {
      return problem_.next_time(e, t, run_.interval.direction);
    });
  }

  [[nodiscard]] RHODES_INLINE double along(int e, const value& x, const value& dxdt, double t,
                                           double ahead) const {
    return problem_.event_values(ahead == 0 ? x : x + static_cast<T>(ahead) * dxdt, t + ahead)[e];
  }

  // On copies, to see what it would do to its own comparison.
  RHODES_INLINE due try_action(int e, due status, value x, step_driver& driver) const {
    Problem copy = problem_;
    const bool goes_on = copy.react(e, x, driver.t);
    const double g = copy.event_values(x, driver.t)[e];
    if (status == due::if_reset)
      return !goes_on || is_reset(problem_.trigger_of(e), g) ? due::yes : due::no;
    if (g < after_[e].value) driver.how = ending::overdue;
    return due::no;
  }

  RHODES_INLINE void act(int e, value& x, step_driver& driver, approach came) {
    value before = x;
    if (!problem_.react(e, x, driver.t)) driver.how = ending::event;
    bool has_changed = false;
    RHODES_UNROLL
    for (int k = 0; k < width<value>; ++k)
      has_changed = has_changed || part(x, k) != part(before, k);
    if (!has_changed) came.chatters = 0;
    if (kept_.paces[e].accumulates(driver.t, came) && driver.how != ending::event)
      driver.how = ending::events_accumulate;
  }

  Problem& problem_;
  const member_run<T>& run_;
  index_t member_;
  event_memory<T, Count> kept_;
  watch after_[Count];
  crossings found_[Count];
  bool fires_ = false;
};

/// `member_loop` calls nothing else for a problem without events.
template <class Problem>
class member_events<Problem, 0> {
 public:
  RHODES_INLINE member_events(Problem& /*problem*/,
                              const member_run<typename Problem::scalar>& /*run*/,
                              index_t /*member*/) {}
  RHODES_INLINE void keep() const {}
};

}  // namespace rhodes::detail
