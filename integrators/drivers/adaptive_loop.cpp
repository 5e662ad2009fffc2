#include <rhodes/integrators/drivers/adaptive_loop.hpp>

#include <rhodes/integrators/vectors/vector_ops.hpp>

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
  if (stage_sequence<T>* stages = method_->stages(); stages != nullptr && graph_loop<T>::suits(run))
    in_graph_ = std::make_unique<graph_loop<T>>(run, *stages, allowed, events_.get());
}

template <real T>
void adaptive_loop<T>::finish(const step_limits& interval, bool resumes) {
  if (interval.start == interval.end) return;
  if (!resumes) {
    driver_.t = interval.start;
    driver_.how = ending::reached;
    if (driver_.size == 0) driver_.size = choose_first_step(interval);
    start_afresh(interval, true);
  } else if (events_ && run_.checkpoints->had_ended_at(driver_.t)) {
    start_afresh(interval, true);
  } else if (interval.fixed != 0 && driver_.origin == driver_.t) {
    method_->forget_dxdt();
  }
  review_.begin(driver_);
  for (note_ending(interval); driver_.goes_on(interval) && run_.goes_on(); run_.pause()) {
    advance(interval);
    note_ending(interval);
    review_.look(run_, driver_);
  }
}

template <real T>
void adaptive_loop<T>::note_ending(const step_limits& interval) {
  run_.statistics.rejections = driver_.rejections;
  if (is_failure(driver_.how)) explain_failure(run_, driver_, interval);
  run_.statistics.ending = driver_.how;
}

template <real T>
void adaptive_loop<T>::serialize(const archive& ar) {
  if (scales_) scales_->serialize(ar);
  if (scales_ && ar.reads()) method_->follow_atol(scales_->least_atol());
  method_->serialize(ar);
  if (events_) events_->serialize(ar);
}

template <real T>
void adaptive_loop<T>::advance(const step_limits& whole) {
  step_limits interval = events_ ? events_->limit(whole, driver_.t) : whole;
  if (run_.inputs.crosses_switch(driver_, interval, run_.current().data())) {
    run_.statistics.time = driver_.t;
    run_.save_current();
    return start_afresh(whole, false);
  }
  if (driver_.how != ending::reached) return;
  interval = run_.inputs.limit(interval, driver_.t);
  if (interval.fixed == 0)
    interval.max_step = min(interval.max_step, method_->longest_step(run_.current(), driver_.t));
  const step_result outcome = attempt(interval);
  bool has_changed = false;
  if (outcome.accepted)
    has_changed = accept(outcome, interval);
  else
    driver_.conclude(outcome, interval);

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
void adaptive_loop<T>::start_afresh(const step_limits& interval, bool may_have_changed) {
  for (bool acted = true; acted; may_have_changed = may_have_changed || acted) {
    if (may_have_changed) {
      driver_.restart(driver_.t);
      run_.inputs.forget();
    }
    acted = acts_between_steps(interval);
  }
  method_->forget_dxdt();
  if (in_graph_ && may_have_changed) in_graph_->forget();
  update_scales(interval, true, may_have_changed);
}

template <real T>
bool adaptive_loop<T>::acts_between_steps(const step_limits& interval) {
  if (!events_ || !driver_.goes_on(interval)) return false;
  events_->rearm(driver_.propose(interval), interval);
  if (events_->is_to_act(driver_.t)) run_.save_current(last_save_at(driver_.t, driver_, interval));
  return events_->act(driver_);
}

template <real T>
void adaptive_loop<T>::update_scales(const step_limits& interval, bool is_sudden,
                                     bool was_changed) {
  if (!scales_ || driver_.how != ending::reached) return;
  scales_->update(driver_, interval, is_sudden, was_changed);
  method_->follow_atol(scales_->least_atol());
}

template <real T>
step_result adaptive_loop<T>::attempt(const step_limits& interval) {
  const bool follows_saves =
      interval.fixed == 0 && run_.inputs.use().is_unseen && !run_.options.max_step;
  const double horizon = follows_saves ? run_.saves.horizon() : infinity;
  driver_.stay_before(horizon);
  if (in_graph_) {
    const loop_bounds bounds{run_.saves.due_by(interval.end).value_or(interval.end), horizon,
                             scales_.has_value(), scales_ ? scales_->review() : scale_review()};
    if (const auto outcome = in_graph_->run_ahead(driver_, interval, bounds)) {
      run_.statistics.time = driver_.t;
      run_.statistics.steps = driver_.steps;
      return *outcome;
    }
    in_graph_.reset();
  }
  return method_->attempt(run_.current(), run_.next(), driver_, interval);
}

// Says whether the step was cut short, or an event acted.
template <real T>
bool adaptive_loop<T>::accept(step_result outcome, const step_limits& interval) {
  const time_grid step = one_step(driver_.t, outcome.reached);
  if (events_) outcome.cut_short(step, events_->first_in(step, interval));
  save_until(outcome.reached, step);
  const bool acts = events_ && events_->is_to_act(outcome.reached);
  if (events_) events_->cut_step(outcome.reached);
  method_->move_on();
  driver_.conclude(outcome, interval);
  run_.accept(outcome.reached, 1, *method_);
  if (acts) run_.save_current(last_save_at(driver_.t, driver_, interval));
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
double adaptive_loop<T>::choose_first_step(const step_limits& interval) {
  const context& ctx = run_.f.context();
  const view<const T> x = run_.current();
  const auto norm = [&](view<const T> values) {
    return sqrt(vector_norms<T>::error_square(
        ctx, x.size(), {values.data(), nullptr, x.data(), x.data(), allowed_}));
  };
  const buffer<T> dxdt(ctx, x.size());
  const buffer<T> change(ctx, x.size());
  run_.f.evaluate(x, dxdt.values(), interval.start);
  const double dxdt_norm = norm(dxdt.values());
  const double probe = min(probe_step(norm(x), dxdt_norm), abs(interval.end - interval.start));
  vector_ops<T>::add_scaled(ctx, run_.next(), x.data(), interval.direction * probe, dxdt.data());
  run_.f.evaluate(
      run_.next(), change.values(),
      one_step(interval.start, interval.end).clamp(interval.start + interval.direction * probe));
  vector_ops<T>::add_scaled(ctx, change.values(), change.data(), -1, dxdt.data());
  return first_step(probe, dxdt_norm, norm(change.values()) / probe, interval.exponent);
}

template class adaptive_loop<float>;
template class adaptive_loop<double>;

}  // namespace rhodes::detail
