#include <rhodes/integrators/adaptive_loop.hpp>

#include <rhodes/integrators/vector_ops.hpp>

#include <utility>

namespace rhodes::detail {

template <real T>
adaptive_loop<T>::adaptive_loop(trajectory<T>& run, std::unique_ptr<adaptive_stepper<T>> method,
                                const tolerance& allowed, int order, index_t member)
    : run_(run), method_(std::move(method)), allowed_(allowed) {
  driver_.size = abs(run.options.dt.value_or(0));
  if (watches_steps(run.options))
    events_ = std::make_unique<event_set<T>>(run, *method_, order, member);
  if (stage_sequence<T>* stages = method_->stages(); stages != nullptr && card_loop<T>::suits(run))
    on_card_ = std::make_unique<card_loop<T>>(run, *stages, allowed, events_.get());
}

template <real T>
void adaptive_loop<T>::finish(step_limits leg, bool resumes) {
  if (leg.start == leg.end) return;
  if (!resumes) {
    driver_.t = leg.start;
    driver_.how = ending::reached;
    if (driver_.size == 0) driver_.size = choose_first_step(leg);
    start_afresh(leg);
  } else if (leg.fixed != 0 && driver_.origin == driver_.t) {
    method_->forget_slope();
  }
  review_.begin(driver_);
  const double max_step = leg.max_step;
  while (driver_.goes_on(leg) && run_.goes_on()) {
    if (leg.fixed == 0)
      leg.max_step = min(max_step, method_->longest_step(run_.current(), driver_.t));
    const verdict outcome = attempt(leg);
    if (outcome.accepted)
      accept(outcome, leg);
    else
      driver_.conclude(outcome, leg);
    run_.statistics.rejections = driver_.rejections;
    if (is_failure(driver_.how)) explain_failure(run_, driver_, leg);
    run_.statistics.ending = driver_.how;
    review_.look(run_, driver_);
    run_.pause();
  }
}

template <real T>
void adaptive_loop<T>::keep(const ledger& book) {
  method_->keep(book);
  if (events_) events_->keep(book);
}

template <real T>
void adaptive_loop<T>::start_afresh(const step_limits& leg) {
  driver_.restart(driver_.t);
  method_->forget_slope();
  if (on_card_) on_card_->forget();
  if (events_ && driver_.goes_on(leg)) events_->rearm(driver_.propose(leg));
}

template <real T>
verdict adaptive_loop<T>::attempt(const step_limits& leg) {
  if (on_card_) {
    const double pause_at = run_.saves.due_by(leg.end).value_or(leg.end);
    if (const auto outcome = on_card_->run_ahead(driver_, leg, pause_at)) {
      run_.statistics.time = driver_.t;
      run_.statistics.steps = driver_.steps;
      return *outcome;
    }
    on_card_.reset();
  }
  return method_->attempt(run_.current(), run_.next(), driver_, leg);
}

template <real T>
void adaptive_loop<T>::accept(verdict outcome, const step_limits& leg) {
  const time_grid step = one_step(driver_.t, outcome.reached);
  if (events_) outcome.cut_short(step, events_->first_in(step));
  save_until(outcome.reached, step);
  if (events_) events_->cut_step(outcome.reached);
  method_->move_on();
  driver_.conclude(outcome, leg);
  run_.accept(outcome.reached, 1, *method_);
  if (!events_) return;
  if (events_->act(driver_))
    start_afresh(leg);
  else if (run_.has_listener() && driver_.goes_on(leg))
    events_->rearm(driver_.propose(leg));
}

template <real T>
void adaptive_loop<T>::save_until(double cut, const time_grid& step) {
  while (const auto t = run_.saves.due_by(cut)) {
    if (*t == step.end) {
      run_.save(*t, run_.next());
      continue;
    }
    if (between_.size() == 0) between_ = buffer<T>(run_.f.context(), run_.f.size());
    method_->state_at(run_.current(), run_.next(), step, *t, between_.values());
    if (!vector_norms<T>::all_finite(run_.f.context(), between_.values())) {
      run_.fail(ending::not_finite,
                text("the save for t = ", *t, " is not finite in the step that starts"),
                "Try tighter tolerances or a max_step");
    }
    run_.save(*t, between_.values());
  }
}

template <real T>
double adaptive_loop<T>::choose_first_step(const step_limits& leg) {
  const context& ctx = run_.f.context();
  const view<const T> x = run_.current();
  const auto norm = [&](view<const T> values) {
    return sqrt(vector_norms<T>::error_square(
        ctx, x.size(), {values.data(), nullptr, x.data(), x.data(), allowed_}));
  };
  const buffer<T> slope(ctx, x.size());
  const buffer<T> change(ctx, x.size());
  run_.f.evaluate(x, slope.values(), leg.start);
  const double slope_norm = norm(slope.values());
  const double probe = min(probe_step(norm(x), slope_norm), abs(leg.end - leg.start));
  vector_ops<T>::add_scaled(ctx, run_.next(), x.data(), leg.direction * probe, slope.data());
  run_.f.evaluate(run_.next(), change.values(),
                  one_step(leg.start, leg.end).clamp(leg.start + leg.direction * probe));
  vector_ops<T>::add_scaled(ctx, change.values(), change.data(), -1, slope.data());
  return first_step(probe, slope_norm, norm(change.values()) / probe, leg.exponent);
}

template class adaptive_loop<float>;
template class adaptive_loop<double>;

}  // namespace rhodes::detail
