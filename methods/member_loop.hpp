// One member's steps in one launch, with its own sizes, saves, events and ending. Each of its
// threads runs all of this, and they agree on every branch. Beside what member_steppers.hpp lists,
// a problem has `stores()`, `leads()`, `is_steady(x, slope, t)` and `may_coast`.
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
  enum class pause { none, for_window, for_log };

  RHODES_INLINE member_loop(Problem& problem, const member_run<T>& run, index_t member,
                            member_state& mine)
      : problem_(problem),
        run_(run),
        member_(member),
        mine_(mine),
        events_(problem, run, member),
        x_(load(run.x)) {
    // One that has arrived may be back for its saves, and has stored no slope.
    if (mine.knows_slope != 0 && mine.driver.goes_on(run.leg)) slope_ = load(run.slopes);
  }

  RHODES_INLINE void advance(Stepper& stepper) {
    step_driver& driver = mine_.driver;
    pause why = save_until(driver.t, [&](double /*t*/) { return x_; });
    for (int left = run_.most_attempts; left > 0 && why == pause::none && driver.goes_on(run_.leg);
         --left) {
      if (mine_.knows_slope == 0) start();
      time_grid step = driver.propose(run_.leg);
      const double square = attempt(stepper, step, left);
      if (step_driver::accepts(square, run_.leg))
        why = accept(stepper, step, square);
      else
        reject(step, square);
    }
    // No thread of the member may still be reading what the leader is about to write.
    problem_.total(0);
    store(run_.x + member_ * run_.size, x_);
    if (driver.goes_on(run_.leg)) store(run_.slopes + member_ * run_.size, slope_);
    events_.keep();
    if (problem_.leads()) run_.leave(member_, mine_, why == pause::for_window);
  }

  /// Attempts `step`, and goes on from it for as long as the driver can coast. The last attempt is
  /// still to be judged.
  RHODES_INLINE double attempt(Stepper& stepper, time_grid& step, int& left) {
    if constexpr (!Problem::may_coast) {
      return stepper.attempt(x_, slope_, step, run_);
    } else {
      step_driver& driver = mine_.driver;
      const clearance clear =
          run_.steady_slope < 0 ? driver.clearance_to(next_save_, run_.leg) : clearance();
      for (;; --left) {
        const double square = stepper.attempt(x_, slope_, step, run_);
        if (left == 1 || !driver.coast(step, square, clear, run_.leg)) return square;
        if (!pi_controller::accepts(square)) continue;
        x_ = stepper.result;
        slope_ = stepper.end_slope;
      }
    }
  }

  RHODES_INLINE pause accept(Stepper& stepper, const time_grid& step, double square) {
    step_driver& driver = mine_.driver;
    const double cut = events_.first_in(stepper, x_, step);
    if (Problem::events > 0 && is_nan(cut)) {
      driver.how = ending::not_finite;
      return pause::none;
    }
    const auto state_at = [&](double t) {
      return t == step.end ? stepper.result : stepper.at(x_, step, t);
    };
    if (run_.leg.reaches(cut, next_save_) && save_until(cut, state_at) != pause::none)
      return pause::for_window;
    if (!events_.record(cut)) return pause::for_log;

    verdict outcome = driver.judge(step, square, run_.leg);
    if constexpr (Problem::events > 0) outcome.cut_short(step, cut);
    driver.conclude(outcome, run_.leg);
    x_ = events_.fires() ? state_at(cut) : stepper.result;
    slope_ = stepper.end_slope;
    events_.move_on(x_, step, driver);
    if (events_.fires())
      mine_.knows_slope = 0;
    else if (is_steady())
      driver.how = ending::steady;
    return pause::none;
  }

  RHODES_INLINE void reject(const time_grid& step, double square) {
    step_driver& driver = mine_.driver;
    driver.conclude(driver.judge(step, square, run_.leg), run_.leg);
    if (!driver.is_at_edge()) return;
    double stuck = 0;
    RHODES_UNROLL
    for (int k = 0; k < width<value>; ++k)
      stuck += driver.rounds_away(part(x_, k), part(slope_, k), run_.leg) ? 1 : 0;
    if (problem_.total(stuck) > 0) driver.how = ending::not_finite;
  }

  RHODES_INLINE bool is_steady() {
    if (Problem::has_criterion && problem_.is_steady(x_, slope_, mine_.driver.t)) return true;
    if (run_.steady_slope < 0) return false;
    double moving = 0;
    RHODES_UNROLL
    for (int k = 0; k < width<value>; ++k)
      moving += abs(part(slope_, k)) <= run_.steady_slope ? 0 : 1;
    return problem_.total(moving) == 0;
  }

  RHODES_INLINE void start() {
    step_driver& driver = mine_.driver;
    slope_ = problem_.f(x_, driver.t);
    mine_.knows_slope = 1;
    if (driver.size == 0) driver.size = choose_first_step();
    events_.rearm(x_, slope_, driver);
  }

  RHODES_INLINE double choose_first_step() {
    const double t = mine_.driver.t;
    const step_limits& leg = run_.leg;
    const auto norm = [&](const value& values) {
      return sqrt(weighed_squares(problem_, run_.allowed, values, x_, x_) * run_.inverse_size);
    };
    const double slope_norm = norm(slope_);
    const double probe = min(probe_step(norm(x_), slope_norm), abs(leg.end - t));
    const value later = problem_.f(x_ + static_cast<T>(leg.direction * probe) * slope_,
                                   one_step(t, leg.end).clamp(t + leg.direction * probe));
    return first_step(probe, slope_norm, norm(later - slope_) / probe, leg.exponent);
  }

  template <class StateAt>
  RHODES_INLINE pause save_until(double t, const StateAt& state_at) {
    const bool done = run_.save_until(t, member_, mine_,
                                      [&](double time, T* place) { store(place, state_at(time)); });
    next_save_ = run_.next_save(mine_);
    return done ? pause::none : pause::for_window;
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
  value x_;
  value slope_{};
  double next_save_ = 0;
};

}  // namespace rhodes::detail
