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
  if (allowed.follows_fields) scales_.emplace(run, allowed);
  if (stage_sequence<T>* stages = method_->stages(); stages != nullptr && card_loop<T>::suits(run))
    on_card_ = std::make_unique<card_loop<T>>(run, *stages, allowed, events_.get());
}

template <real T>
void adaptive_loop<T>::finish(const step_limits& leg, bool resumes) {
  if (leg.start == leg.end) return;
  if (!resumes) {
    driver_.t = leg.start;
    driver_.how = ending::reached;
    if (driver_.size == 0) driver_.size = choose_first_step(leg);
    start_afresh(leg, true);
  } else if (events_ && run_.keeper->had_ended_at(driver_.t)) {
    start_afresh(leg, true);
  } else if (leg.fixed != 0 && driver_.origin == driver_.t) {
    method_->forget_slope();
  }
  review_.begin(driver_);
  for (note_ending(leg); driver_.goes_on(leg) && run_.goes_on(); run_.pause()) {
    advance(leg);
    note_ending(leg);
    review_.look(run_, driver_);
  }
}

template <real T>
void adaptive_loop<T>::note_ending(const step_limits& leg) {
  run_.statistics.rejections = driver_.rejections;
  if (is_failure(driver_.how)) explain_failure(run_, driver_, leg);
  run_.statistics.ending = driver_.how;
}

template <real T>
void adaptive_loop<T>::keep(const ledger& book) {
  if (scales_) scales_->keep(book);
  if (scales_ && book.reads()) method_->follow_atol(scales_->least_atol());
  method_->keep(book);
  if (events_) events_->keep(book);
}

template <real T>
void adaptive_loop<T>::advance(const step_limits& whole) {
  step_limits leg = events_ ? events_->limit(whole, driver_.t) : whole;
  if (run_.inputs.crosses_switch(driver_, leg, run_.current().data())) {
    run_.statistics.time = driver_.t;
    run_.save_current();
    return start_afresh(whole, false);
  }
  if (driver_.how != ending::reached) return;
  leg = run_.inputs.limit(leg, driver_.t);
  if (leg.fixed == 0)
    leg.max_step = min(leg.max_step, method_->longest_step(run_.current(), driver_.t));
  const verdict outcome = attempt(leg);
  bool has_changed = false;
  if (outcome.accepted)
    has_changed = accept(outcome, leg);
  else
    driver_.conclude(outcome, leg);

  if (has_changed || (events_ && events_->is_on_schedule(whole, driver_.t)))
    return start_afresh(whole, true);
  if (driver_.how == ending::reached && events_ && events_->is_at_rest(whole))
    driver_.how = ending::steady;
  if (outcome.accepted && run_.has_listener()) {
    run_.inputs.forget();
    if (acts_between_steps(whole)) return start_afresh(whole, true);
  }
  update_scales(whole, false, run_.has_listener());
}

// After a switch, or when the state or the model `may_have_changed`.
template <real T>
void adaptive_loop<T>::start_afresh(const step_limits& leg, bool may_have_changed) {
  for (bool acted = true; acted; may_have_changed = may_have_changed || acted) {
    if (may_have_changed) {
      driver_.restart(driver_.t);
      run_.inputs.forget();
    }
    acted = acts_between_steps(leg);
  }
  method_->forget_slope();
  if (on_card_ && may_have_changed) on_card_->forget();
  update_scales(leg, true, may_have_changed);
}

template <real T>
bool adaptive_loop<T>::acts_between_steps(const step_limits& leg) {
  if (!events_ || !driver_.goes_on(leg)) return false;
  events_->rearm(driver_.propose(leg), leg);
  if (events_->is_to_act(driver_.t)) run_.save_current(last_save_at(driver_.t, driver_, leg));
  return events_->act(driver_);
}

template <real T>
void adaptive_loop<T>::update_scales(const step_limits& leg, bool is_sudden, bool was_changed) {
  if (!scales_ || driver_.how != ending::reached) return;
  scales_->update(driver_, leg, is_sudden, was_changed);
  method_->follow_atol(scales_->least_atol());
}

template <real T>
verdict adaptive_loop<T>::attempt(const step_limits& leg) {
  const bool follows_saves =
      leg.fixed == 0 && run_.inputs.use().is_unseen && !run_.options.max_step;
  const double horizon = follows_saves ? run_.saves.horizon() : infinity;
  driver_.stay_before(horizon);
  if (on_card_) {
    const loop_bounds bounds{run_.saves.due_by(leg.end).value_or(leg.end), horizon,
                             scales_.has_value(), scales_ ? scales_->review() : scale_review()};
    if (const auto outcome = on_card_->run_ahead(driver_, leg, bounds)) {
      run_.statistics.time = driver_.t;
      run_.statistics.steps = driver_.steps;
      return *outcome;
    }
    on_card_.reset();
  }
  return method_->attempt(run_.current(), run_.next(), driver_, leg);
}

// Says whether the step was cut short, or an event acted.
template <real T>
bool adaptive_loop<T>::accept(verdict outcome, const step_limits& leg) {
  const time_grid step = one_step(driver_.t, outcome.reached);
  if (events_) outcome.cut_short(step, events_->first_in(step, leg));
  save_until(outcome.reached, step);
  const bool acts = events_ && events_->is_to_act(outcome.reached);
  if (events_) events_->cut_step(outcome.reached);
  method_->move_on();
  driver_.conclude(outcome, leg);
  run_.accept(outcome.reached, 1, *method_);
  if (acts) run_.save_current(last_save_at(driver_.t, driver_, leg));
  return (events_ && events_->act(driver_)) || outcome.reached != step.end;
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
