// The events of a member that is in one thread. Its problem has `events` functions, with
// `event_values(x, t)`, `direction(e)` and `react(e, x, t)`, which says whether to go on.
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
    for (int e = 0; run.fresh && e < Count; ++e) kept_.paces[e].last = run.leg.start;
  }

  RHODES_INLINE void rearm(const value& x, const value& slope, step_driver& driver) {
    const double t = kept_.watches[0].time_or(driver.t);
    look(x, slope, t, driver.size, true, [&](int e, double g, double rate) {
      kept_.watches[e] = kept_.watches[e].rearmed(t, g, rate, problem_.direction(e));
    });
  }

  /// The time up to which an accepted step stands; NaN if a function is.
  template <class Stepper>
  RHODES_INLINE double first_in(Stepper& stepper, const value& x, const time_grid& step) {
    bool finite = true;
    look(stepper.result, stepper.end_slope, step.end, abs(step.dt), false,
         [&](int e, double g, double rate) {
           after_[e] = kept_.watches[e].after(step, g, rate);
           finite = finite && !is_nan(g);
         });
    double cut = step.end;
    fires_ = false;
    for (int e = 0; e < Count; ++e) {
      double times[2] = {no_number};
      const auto g = [&](double t) {
        return double{problem_.event_values(stepper.at(x, step, t), t)[e]};
      };
      if (watched(e, step).locate(g, times) > 0) fires_ = true;
      found_[e] = times[0];
      if (run_.leg.reaches(cut, found_[e])) cut = found_[e];
    }
    return finite ? cut : no_number;
  }

  [[nodiscard]] RHODES_INLINE bool fires() const { return fires_; }

  /// False if the log is full.
  [[nodiscard]] RHODES_INLINE bool record(double cut) const {
    if (!fires_ || run_.log == nullptr) return true;
    int count = 0;
    for (int e = 0; e < Count; ++e) count += coincide(found_[e], cut) ? 1 : 0;
    index_t place = fetch_add(&run_.counts->logged, count);
    if (place >= run_.log_room) {
      fetch_add(&run_.counts->logged, -count);
      return false;
    }
    for (int e = 0; e < Count; ++e) {
      if (coincide(found_[e], cut))
        run_.log[place++] = {run_.equations.first_member + member_, e, 0, cut};
    }
    return true;
  }

  /// The step has been taken as far as the driver's time, where the state is `x`.
  RHODES_INLINE void move_on(value& x, const time_grid& step, step_driver& driver) {
    if (!fires_) {
      for (int e = 0; e < Count; ++e) kept_.watches[e] = after_[e];
      return;
    }
    const auto g = problem_.event_values(x, driver.t);
    for (int e = 0; e < Count; ++e) {
      const watched_step whole = watched(e, step);
      kept_.watches[e] = whole.cut_at(driver.t, g[e], found_[e]);
      if (!coincide(found_[e], driver.t)) continue;
      if (!problem_.react(e, x, driver.t)) driver.how = ending::event;
      if (kept_.paces[e].accumulates(driver.t, whole.approach_to(driver.t)) &&
          driver.how != ending::event)
        driver.how = ending::events_accumulate;
    }
    driver.restart(driver.t);
  }

  RHODES_INLINE void keep() const { home() = kept_; }

 private:
  [[nodiscard]] RHODES_INLINE event_memory<T, Count>& home() const {
    return static_cast<event_memory<T, Count>*>(run_.event_memory)[member_];
  }

  [[nodiscard]] RHODES_INLINE watched_step watched(int e, const time_grid& step) const {
    return {kept_.watches[e], after_[e], step, problem_.direction(e)};
  }

  template <class Note>
  RHODES_INLINE void look(const value& x, const value& slope, double t, double size, bool insist,
                          const Note& note) {
    const auto now = problem_.event_values(x, t);
    RHODES_UNROLL
    for (int e = 0; e < Count; ++e) {
      note(e, now[e], rate_of<T>(now[e], run_.leg.direction * size, insist, [&](double ahead) {
             return double{problem_.event_values(x + static_cast<T>(ahead) * slope, t + ahead)[e]};
           }));
    }
  }

  Problem& problem_;
  const member_run<T>& run_;
  index_t member_;
  event_memory<T, Count> kept_;
  watch after_[Count];
  double found_[Count] = {};
  bool fires_ = false;
};

template <class Problem>
class member_events<Problem, 0> {
 public:
  using value = typename Problem::value;

  RHODES_INLINE member_events(Problem& /*problem*/,
                              const member_run<typename Problem::scalar>& /*run*/,
                              index_t /*member*/) {}
  RHODES_INLINE void rearm(const value& /*x*/, const value& /*slope*/, step_driver& /*driver*/) {}
  template <class Stepper>
  RHODES_INLINE double first_in(Stepper& /*stepper*/, const value& /*x*/, const time_grid& step) {
    return step.end;
  }
  [[nodiscard]] RHODES_INLINE bool fires() const { return false; }
  [[nodiscard]] RHODES_INLINE bool record(double /*cut*/) const { return true; }
  RHODES_INLINE void move_on(value& /*x*/, const time_grid& /*step*/, step_driver& /*driver*/) {}
  RHODES_INLINE void keep() const {}
};

}  // namespace rhodes::detail
