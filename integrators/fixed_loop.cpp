#include <rhodes/integrators/fixed_loop.hpp>

#include <rhodes/integrators/diagnosis.hpp>
#include <rhodes/integrators/forcing_source.hpp>
#include <rhodes/integrators/stability.hpp>
#include <rhodes/integrators/vector_ops.hpp>

#include <algorithm>
#include <limits>

namespace rhodes::detail {
namespace {

template <real T>
class fixed_loop {
 public:
  fixed_loop(trajectory<T>& run, fixed_stepper<T>& method, const step_limits& leg,
             const stability_watch& watch, fixed_progress& so_far)
      : run_(run),
        checks_stability_(watch.wanted),
        method_(method),
        guarded_(method.guarded()),
        overwrites_start_(run.f.context().ranks().any(method.only_register().size() > 0)),
        grid_(grid_of(so_far.driver, leg)),
        end_(locate(grid_, grid_.end)),
        longest_run_(so_far.longest_run),
        next_run_(so_far.next_run),
        bound_(so_far.bound),
        taken_(run.statistics.steps - so_far.driver.origin_step) {
    const index_t allowed = run.has_listener() ? 1 : method.longest_run();
    if (longest_run_ > 0 && longest_run_ <= allowed && next_run_ > 0) return;
    longest_run_ = allowed;
    next_run_ = guarded_ != nullptr && watch.largest == 0 ? shortest_run : allowed;
    set_bound(tuning::first_growth_to_check * watch.largest);
  }

  void finish() {
    run_.check_resolution(grid_.dt, end_.whole_steps);
    for (auto t = run_.saves.due_by(grid_.end); t && *t != grid_.end;
         t = run_.saves.due_by(grid_.end)) {
      const bool on_grid = approach(*t);
      if (!run_.goes_on()) break;
      if (!on_grid) step_aside(*t);
      run_.save(*t, on_grid ? run_.current() : run_.next());
    }
    if (!approach(grid_.end) && run_.goes_on()) take_short_step();
    if (run_.is_paused()) return;
    const bool is_cheap = run_.statistics.path != path::resident ||
                          run_.statistics.evaluations >= tuning::fewest_evaluations_to_check ||
                          run_.f.size() <= tuning::most_values_to_check_always;
    if (checks_stability_ && is_cheap && grid_.end != grid_.origin) check(scrutiny::glance);
    run_.check_resolution(grid_.dt, end_.whole_steps);
  }

 private:
  // A halt wastes the rest of its run, and one halt foretells others.
  static constexpr index_t shortest_run = 16;

  // Takes the whole steps before `t`, and says whether it is on the grid.
  bool approach(double t) {
    const grid_place target = locate(grid_, t);
    while (taken_ < target.whole_steps && run_.goes_on()) {
      const index_t count = std::min({next_run_, longest_run_, target.whole_steps - taken_});
      if (guarded_ != nullptr)
        advance_guarded(count);
      else
        advance(count);
      run_.pause();
    }
    return target.on_grid;
  }

  // Puts the state at `t` in `next()`, by a short step that leaves the grid as it is.
  void step_aside(double t) {
    method_.side_step(run_.current(), run_.next(), one_step(run_.time(), t));
    if (!next_is_finite()) fail();
  }

  void take_short_step() {
    if (overwrites_start_) {
      method_.advance(run_.current(), run_.next(), {one_step(run_.time(), grid_.end)});
      if (!next_is_finite()) fail_without_state();
    } else {
      step_aside(grid_.end);
    }
    run_.accept(grid_.end, 1, method_);
  }

  // A value that is not finite stays so, because every step adds to it. One look after a run is
  // therefore enough, and shorter runs then close in on the step at fault.
  void advance(index_t count) {
    method_.advance(run_.current(), run_.next(), {grid_, taken_, count});
    if (next_is_finite()) return accept(count, true);
    if (overwrites_start_) fail_without_state();
    if (count == 1) fail();
    if (run_.f.forced != nullptr && !run_.f.forced->can_repeat()) {
      run_.fail(ending::not_finite,
                text("the state stopped being finite in the ", count, " steps that start"),
                "Try a smaller dt, and check the equations");
    }
    longest_run_ = (count + 1) / 2;
  }

  // The steps halt where the state has grown much. If they are stable, that is the equations'
  // doing.
  void advance_guarded(index_t count) {
    const guarded_progress done =
        guarded_->advance_within(run_.current(), run_.next(), {grid_, taken_, count}, bound_);
    if (done.steps > 0) accept(done.steps, done.in_next);
    next_run_ = done.steps == count ? std::min(4 * next_run_, longest_run_) : shortest_run;
    if (done.steps == count) return;
    const double refused = vector_norms<T>::max_norm(run_.f.context(), run_.next());
    if (checks_stability_) check(scrutiny::thorough);
    if (is_finite(refused)) return set_bound(tuning::further_growth_to_check * refused);
    if (count == 1) fail();
    longest_run_ = 1;
  }

  void check(scrutiny depth) {
    check_stability(run_, end_.whole_steps > 0 ? grid_.dt : grid_.end - grid_.origin, depth,
                    guarded_ != nullptr ? guarded_->idle_buffers()
                                        : std::array<view<T>, 2>{method_.only_register()});
  }

  void accept(index_t count, bool in_next) {
    taken_ += count;
    const bool at_end = end_.on_grid && taken_ == end_.whole_steps;
    run_.accept(at_end ? grid_.end : grid_.at(taken_), count, method_, in_next);
  }

  void set_bound(double wanted) {
    bound_ = std::min<double>(wanted, std::numeric_limits<T>::max());
  }

  [[nodiscard]] bool next_is_finite() const {
    return vector_norms<T>::all_finite(run_.f.context(), run_.next());
  }

  [[noreturn]] void fail() const {
    explain_failure(run_, {.how = ending::not_finite}, {.fixed = grid_.dt});
  }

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
  time_grid grid_;
  grid_place end_;
  index_t& longest_run_;
  index_t& next_run_;
  double& bound_;
  index_t taken_;
};

}  // namespace

template <real T>
void run_fixed(trajectory<T>& run, fixed_stepper<T>& method, const step_limits& leg,
               const stability_watch& watch, fixed_progress& so_far) {
  fixed_loop<T>(run, method, leg, watch, so_far).finish();
}

template void run_fixed(trajectory<float>&, fixed_stepper<float>&, const step_limits&,
                        const stability_watch&, fixed_progress&);
template void run_fixed(trajectory<double>&, fixed_stepper<double>&, const step_limits&,
                        const stability_watch&, fixed_progress&);

}  // namespace rhodes::detail
