#include <rhodes/integrators/drivers/fixed_loop.hpp>

#include <rhodes/integrators/checks/culprit.hpp>
#include <rhodes/integrators/checks/diagnosis.hpp>
#include <rhodes/integrators/checks/stability.hpp>
#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

#include <algorithm>
#include <limits>

namespace rhodes::detail {
namespace {

template <real T>
class fixed_loop {
 public:
  fixed_loop(trajectory<T>& run, fixed_stepper<T>& method, const step_limits& interval,
             const stability_watch& watch, fixed_progress& so_far)
      : run_(run),
        checks_stability_(watch.wanted),
        method_(method),
        guarded_(method.guarded()),
        overwrites_start_(run.f.context().ranks().any(method.only_register().size() > 0)),
        interval_(interval),
        driver_(so_far.driver),
        longest_run_(so_far.longest_run),
        next_run_(so_far.next_run),
        bound_(so_far.bound),
        checked_at_(so_far.checked_at) {
    driver_.t = run.time();
    driver_.steps = run.statistics.steps;
    const index_t allowed = run.has_listener() ? 1 : method.longest_run();
    if (longest_run_ > 0 && longest_run_ <= allowed && next_run_ > 0) return;
    longest_run_ = allowed;
    next_run_ = guarded_ != nullptr && watch.largest == 0 ? shortest_run : allowed;
    set_bound(tuning::first_growth_to_check * watch.largest);
  }

  void finish() {
    const auto steps = static_cast<index_t>(abs(interval_.end - driver_.t) / interval_.fixed);
    run_.check_resolution(interval_.direction * interval_.fixed, steps, true, true);
    for (auto t = run_.saves.due_by(interval_.end); t && *t != interval_.end;
         t = run_.saves.due_by(interval_.end)) {
      const index_t made = run_.saves.made();
      approach(*t);
      if (!run_.goes_on()) break;
      if (run_.saves.made() > made) continue;
      const bool is_there = has_come_to(driver_, interval_, *t);
      if (!is_there)
        noise_and_delays<T>::aside(run_.f.forced, [&] { step_aside(one_step(driver_.t, *t)); });
      run_.save(*t, is_there ? run_.current() : run_.next());
    }
    approach(interval_.end);
    if (run_.is_paused() || !checks_stability_ || interval_.has_more()) return;
    // Where a check would be much of the cost, an earlier state is still at hand to compare with.
    const bool is_dear =
        guarded_ != nullptr && run_.statistics.path == path::resident &&
        run_.statistics.evaluations < tuning::min_evaluations_to_check &&
        run_.f.context().ranks().sum(run_.f.size()) > tuning::max_values_to_check_always;
    if (is_dear && has_earlier_ && is_getting_smoother<T>(run_, run_.next())) return;
    if (run_.statistics.steps > checked_at_ &&
        (checked_at_ == 0 ||
         run_.statistics.steps - checked_at_ >= tuning::min_steps_between_checks))
      check(scrutiny::glance);
  }

 private:
  // A halt wastes the rest of its run, and one halt foretells others.
  static constexpr index_t shortest_run = 16;

  // Takes the steps that end by `t`, or else goes on past it with taps, which make that save.
  void approach(double t) {
    const index_t made = run_.saves.made();
    while (run_.goes_on() && driver_.t != interval_.end && run_.saves.made() == made) {
      if (run_.inputs.crosses_switch(driver_, interval_, run_.current().data())) {
        run_.statistics.time = driver_.t;
        method_.forget_dxdt();
        continue;
      }
      const step_limits within = run_.inputs.limit(interval_, driver_.t);
      auto steps = next_fixed_steps(driver_, within, t, run_.inputs.use().has_inputs());
      if (!steps) return;
      steps->count = min(steps->count, allowed_steps());
      is_tapped_ = extend_with_taps(*steps, within);
      has_earlier_ = false;
      if (!is_whole(*steps, interval_))
        take_part(*steps);
      else if (guarded_ != nullptr)
        advance_guarded(*steps);
      else
        advance(*steps);
      if (run_.has_listener()) run_.inputs.forget();
      // Without a guard, a long run is also looked at on its way.
      if (checks_stability_ && guarded_ == nullptr && driver_.t != interval_.end &&
          driver_.steps >= 4 * max(checked_at_, tuning::max_steps_per_run / 4))
        check(scrutiny::glance);
      // A checkpoint goes on from the grid.
      if (driver_.t == grid_of(driver_, interval_).at(driver_.steps - driver_.origin_step) ||
          driver_.t == interval_.end)
        run_.pause();
    }
  }

  [[nodiscard]] index_t allowed_steps() const {
    const index_t own = min(next_run_, longest_run_);
    return run_.f.forced != nullptr ? min(own, run_.f.forced->longest_run()) : own;
  }

  // Lengthens a run that ends at a save, over as many more as follow it evenly on the grid.
  bool extend_with_taps(step_run& steps, const step_limits& within) {
    if (!run_.taps || overwrites_start_ || !is_whole(steps, interval_)) return false;
    const index_t most =
        min(allowed_steps(), locate(steps.grid, within.end).whole_steps - steps.first);
    const index_t end = min(run_.saves.count(), run_.saves.made() + run_.taps->room());
    std::vector<double> times;
    index_t every = 0;
    for (index_t save = run_.saves.made(); save < end; ++save) {
      const double t = run_.saves.time_of(save);
      const auto [reached, on_grid] = locate(steps.grid, t);
      const index_t later = reached - steps.first - steps.count;
      if (times.size() == 1) every = max<index_t>(later, 1);
      if (!on_grid || later != every * std::ssize(times) || steps.count + later > most ||
          interval_.reaches(t, interval_.end))
        break;
      times.push_back(t);
    }
    if (times.size() < 2) return false;
    const index_t further = every * (std::ssize(times) - 1);
    run_.taps->plan(steps.count, every, std::move(times));
    steps.count += further;
    return true;
  }

  // It ends in `next()`, and leaves `current()` as it is.
  void advance_tapped(const step_run& steps) {
    tapped_saves<T>& taps = *run_.taps;
    if (method_.advance_tapped(run_.current(), run_.next(), steps, taps)) return;
    if (spare_.size() == 0) spare_ = {run_.f.context(), run_.f.size()};
    view<const T> from = run_.current();
    view<T> to = run_.next();
    view<T> other = spare_.values();
    if (taps.times_within(steps.count).size() % 2 == 0) std::swap(to, other);
    taps.for_pieces(steps, [&](const step_run& piece, index_t row) {
      method_.advance(from, to, piece);
      taps.fill(row, to.data());
      from = to;
      std::swap(to, other);
    });
  }

  // Puts the state at its end in `next()`, and leaves the grid as it is.
  void step_aside(const time_grid& step) {
    method_.side_step(run_.current(), run_.next(), step);
    has_earlier_ = false;
    if (!next_is_finite()) fail();
  }

  void take_part(const step_run& part) {
    if (overwrites_start_) {
      method_.advance(run_.current(), run_.next(), part);
      if (!next_is_finite()) fail_without_state();
    } else {
      step_aside(part.grid);
    }
    accept(part, true);
    if (driver_.t != interval_.end) method_.forget_dxdt();
  }

  // A value that is not finite stays so, because every step adds to it. One look after a run is
  // therefore enough, and shorter runs then close in on the step at fault.
  void advance(const step_run& steps) {
    const index_t count = steps.count;
    if (is_tapped_)
      advance_tapped(steps);
    else
      method_.advance(run_.current(), run_.next(), steps);
    if (next_is_finite()) return accept(steps, true);
    if (overwrites_start_) fail_without_state();
    if (count == 1) fail();
    if (run_.f.forced != nullptr && !run_.f.forced->can_repeat()) {
      run_.fail(ending::not_finite,
                text("the state stopped being finite in the ", count, " steps that start"),
                name_first_failure(run_) + "Try a smaller dt, and check the equations");
    }
    longest_run_ = (count + 1) / 2;
  }

  // The steps halt where the state has grown much. If they are stable, that is the equations'
  // doing.
  void advance_guarded(const step_run& steps) {
    const index_t count = steps.count;
    const guarded_progress done = guarded_->advance_within(
        run_.current(), run_.next(), steps, bound_, is_tapped_ ? run_.taps.get() : nullptr);
    if (done.steps > 0) accept({steps.grid, steps.first, done.steps}, done.in_next);
    has_earlier_ = done.steps == count;
    next_run_ = done.steps == count ? std::min(4 * next_run_, longest_run_) : shortest_run;
    if (done.steps == count) return;
    const double refused = vector_norms<T>::max_norm(run_.f.context(), run_.next());
    if (checks_stability_) check(scrutiny::thorough);
    if (is_finite(refused)) return set_bound(tuning::further_growth_to_check * refused);
    if (count == 1) fail();
    longest_run_ = 1;
  }

  void check(scrutiny depth) {
    if (depth == scrutiny::glance) checked_at_ = driver_.steps;
    check_stability(
        run_, interval_.direction * min(interval_.fixed, abs(interval_.last - driver_.origin)),
        depth, method_.idle_buffers());
  }

  void accept(const step_run& steps, bool in_next) {
    if (run_.f.forced != nullptr) run_.f.forced->log(steps, run_.statistics.events);
    pass_fixed_steps(driver_, interval_, steps);
    run_.accept(driver_.t, steps.count, method_, in_next);
    if (is_tapped_) run_.save_tapped(steps.count);
  }

  void set_bound(double wanted) {
    bound_ = std::min<double>(wanted, std::numeric_limits<T>::max());
  }

  [[nodiscard]] bool next_is_finite() const {
    return vector_norms<T>::all_finite(run_.f.context(), run_.next());
  }

  [[noreturn]] void fail() const { explain_failure(run_, {.how = ending::not_finite}, interval_); }

  [[noreturn]] void fail_without_state() const {
    throw solve_error(ending::not_finite, run_.time(),
                      text("the state stopped being finite after t = ", run_.time(),
                           ", and the low-storage method keeps no good one. Try a smaller dt"));
  }

  trajectory<T>& run_;
  bool checks_stability_;
  fixed_stepper<T>& method_;
  guarded_stepper<T>* guarded_;
  bool overwrites_start_;
  step_limits interval_;
  step_driver& driver_;
  index_t& longest_run_;
  index_t& next_run_;
  double& bound_;
  index_t& checked_at_;
  buffer<T> spare_;
  bool is_tapped_ = false;    ///< The run in hand.
  bool has_earlier_ = false;  ///< `next()` holds the state of a few steps ago.
};

}  // namespace

template <real T>
void run_fixed(trajectory<T>& run, fixed_stepper<T>& method, const step_limits& interval,
               const stability_watch& watch, fixed_progress& so_far) {
  fixed_loop<T>(run, method, interval, watch, so_far).finish();
}

template void run_fixed(trajectory<float>&, fixed_stepper<float>&, const step_limits&,
                        const stability_watch&, fixed_progress&);
template void run_fixed(trajectory<double>&, fixed_stepper<double>&, const step_limits&,
                        const stability_watch&, fixed_progress&);

}  // namespace rhodes::detail
