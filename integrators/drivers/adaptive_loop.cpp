#include <rhodes/integrators/drivers/adaptive_loop.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/drivers/first_step.hpp>
#include <rhodes/integrators/steppers/stage_sequence.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

#include <utility>

namespace rhodes::detail {
namespace {

// Values of `knows_dxdt`. A member that is not `settled` must start afresh before its next step.
constexpr int changed = -1;
constexpr int switched = 0;
constexpr int settled = 1;

template <real T>
std::unique_ptr<adaptive_stepper<T>> make_stepper(const trajectory<T>& run, const stepping<T>& way,
                                                  bool is_fixed, const tolerance& allowed) {
  if (!is_fixed) return way.adaptive(run.f, allowed);
  if (way.watched) return way.watched(run.f, allowed);
  return one_by_one(run.f, way.fixed, abs(run.options.dt.value_or(0)));
}

}  // namespace

template <real T>
adaptive_loop<T>::adaptive_loop(trajectory<T>& run, const stepping<T>& steps_by, bool is_fixed,
                                const tolerance& allowed, index_t first_member,
                                member_scope as_member)
    : run_(run),
      allowed_(allowed),
      method_(make_stepper(run, steps_by, is_fixed, allowed_)),
      members_(run.f.count(), {.driver = {.size = abs(run.options.dt.value_or(0))}}),
      waits_(run.f.count()),
      input_clocks_(run.inputs.use().has_inputs() ? run.f.count() : 0),
      probe_(run.f),
      output_(run, *method_, steps_by.fixed),
      events_(watches_steps(run.options)
                  ? std::make_unique<batch_events<T>>(run, *method_, output_, steps_by.order,
                                                      first_member, std::move(as_member))
                  : nullptr),
      attempts_(run, *method_, allowed_, events_.get()) {
  if (allowed.follows_fields)
    allowed_.of_fields = scales_.emplace(run, probe_, allowed, steps_by.controls_itself).atols();
}

template <real T>
auto adaptive_loop<T>::those_that(const auto& holds) const -> listed {
  listed found;
  for (index_t member = 0; member < std::ssize(members_); ++member) {
    const member_state& mine = members_[member];
    if (mine.driver.how == ending::reached && !waits_[member] && holds(mine))
      found.push_back(member);
  }
  return found;
}

// A member of a sweep fails alone.
template <real T>
void adaptive_loop<T>::guarded(index_t member, const auto& work) {
  run_.statistics.time = members_[member].driver.t;
  if (!run_.is_batch()) return work();
  try {
    work();
  } catch (const solve_error& failed) {
    members_[member].driver.how = failed.cause();
    messages[member] = failed.what();
  }
}

template <real T>
void adaptive_loop<T>::finish(const step_limits& interval, bool resumes) {
  if (interval.start == interval.end) return;
  member_state& lone = members_[0];
  if (!resumes) {
    lone.driver.how = ending::reached;
    restart(interval);
  } else {
    lone.knows_dxdt = events_ && run_.checkpoints->had_ended_at(lone.driver.t) ? changed : settled;
    if (interval.fixed != 0 && lone.driver.origin == lone.driver.t) method_->forget_dxdt();
  }
  if (lone.knows_dxdt != settled) settle(interval);
  review_.begin(lone.driver);
  for (note_ending(interval); lone.driver.goes_on(interval) && run_.goes_on(); run_.pause()) {
    advance(interval);
    note_ending(interval);
    review_.look(run_, lone.driver);
  }
}

template <real T>
void adaptive_loop<T>::note_ending(const step_limits& interval) {
  const step_driver& driver = members_[0].driver;
  run_.statistics.rejections = driver.rejections;
  if (is_failure(driver.how)) explain_failure(run_, driver, interval);
  run_.statistics.ending = driver.how;
}

template <real T>
void adaptive_loop<T>::restart(const step_limits& interval) {
  for (member_state& mine : members_) {
    if (mine.driver.how != ending::reached) continue;
    mine.driver.restart(interval.start);
    mine.knows_dxdt = changed;
  }
}

template <real T>
void adaptive_loop<T>::save_into(save_slots<T> window) {
  if (std::exchange(output_.window, window).first != window.first)
    waits_.assign(waits_.size(), false);
}

template <real T>
void adaptive_loop<T>::serialize(const archive& ar) {
  if (scales_) scales_->serialize(ar, members_);
  if (scales_ && ar.reads()) scales_->tell(*method_);
  method_->serialize(ar);
  if (events_) events_->serialize(ar);
  if (input_clocks_.empty()) return;
  ar.lenient().records("input_clocks", input_clocks_, input_clock_fields);
  ar.require_count("input_clocks", std::ssize(input_clocks_), std::ssize(members_));
}

template <real T>
void adaptive_loop<T>::advance(const step_limits& whole) {
  if (run_.is_batch()) settle(whole);
  const listed ready = ready_to_step(whole);
  for (const index_t member : accept(attempt(ready)))
    guarded(member, [&] { follow_step(member, whole); });
  // At the edge of f's domain, time would creep on without the state.
  for (const index_t member : ready) {
    step_driver& driver = members_[member].driver;
    if (!run_.is_batch() || !driver.is_at_edge() || driver.how != ending::reached) continue;
    run_.statistics.time = driver.t;
    trajectory<T>& own = run_.member(member);
    if (vector_norms<T>::count_unresolved(own.f.context(), own.current(), own.dxdt(),
                                          whole.direction * driver.size) > 0)
      driver.how = ending::not_finite;
  }
  settle(whole);
}

template <real T>
auto adaptive_loop<T>::ready_to_step(const step_limits& whole) -> listed {
  listed ready = those_that([&](const member_state& mine) { return mine.driver.goes_on(whole); });
  for (const index_t member : ready) {
    attempts_[member].interval =
        events_ ? (*events_)[member].limit(whole, members_[member].driver.t) : whole;
  }
  if (!input_clocks_.empty()) open_windows(ready);
  const bool follows_saves =
      whole.fixed == 0 && run_.inputs.use().is_unseen && !run_.options.max_step;
  if (whole.fixed == 0) method_->prepare(run_.current(), ready, members_);
  for (const index_t member : ready) {
    const member_state& mine = members_[member];
    attempt_state& state = attempts_[member];
    step_limits& interval = state.interval;
    if (!input_clocks_.empty()) interval = input_clocks_[member].limit(interval, mine.driver.t);
    if (interval.fixed == 0)
      interval.max_step = min(interval.max_step, method_->longest_step(member));
    state.pause_at = output_.next_save(mine, whole);
    state.horizon = follows_saves
                        ? horizon_of_saves(state.pause_at, output_.next_save(mine, whole, 1))
                        : infinity;
    state.has_review = scales_ ? 1 : 0;
    if (scales_) state.review = scales_->review(member);
    state.driver = mine.driver;
    state.driver.stay_before(state.horizon);
  }
  return ready;
}

// Members that cross a switch in time, or end, are no longer ready.
template <real T>
void adaptive_loop<T>::open_windows(listed& ready) {
  for (;;) {
    listed asking;
    std::vector<input_query> queries(members_.size());
    std::erase_if(ready, [&](index_t member) {
      member_state& mine = members_[member];
      input_clock& clock = input_clocks_[member];
      const step_limits& interval = attempts_[member].interval;
      if (!clock.is_spent(mine.driver, interval)) return false;
      if (clock.cross_switch(mine.driver, interval, run_.inputs.use().input_sites))
        mine.knows_dxdt = switched;
      if (mine.knows_dxdt != settled || mine.driver.how != ending::reached) return true;
      queries[asking.emplace_back(member)] = clock.query(mine.driver, interval);
      return false;
    });
    if (asking.empty()) return;
    const std::vector<input_window> found = run_.inputs.look_each(queries, run_.current().data());
    for (const index_t member : asking)
      input_clocks_[member].open(found[member], members_[member].driver,
                                 attempts_[member].interval);
  }
}

// Gives those whose last attempt is accepted.
template <real T>
auto adaptive_loop<T>::attempt(const listed& ready) -> listed {
  if (ready.empty()) return {};
  attempt_state& first = attempts_[0];
  if (const auto outcome =
          method_->attempt_by_itself(run_.current(), run_.next(), first.driver, first.interval))
    first.outcome = *outcome, first.judged = first.driver.controller;
  else
    attempts_.run(ready);
  listed accepted;
  for (const index_t member : ready) {
    const attempt_state& state = attempts_[member];
    step_driver& driver = members_[member].driver = state.driver;
    run_.statistics.time = driver.t;
    run_.statistics.steps = driver.steps;
    if (state.outcome.accepted) {
      accepted.push_back(member);
      continue;
    }
    driver.controller = state.judged;
    driver.conclude(state.outcome, state.interval);
    method_->note(member, member_news::rejected);
  }
  return accepted;
}

// Gives those that have moved on.
template <real T>
auto adaptive_loop<T>::accept(const listed& accepted) -> listed {
  if (events_) {
    events_->look(accepted, [this](index_t member) {
      return one_step(members_[member].driver.t, attempts_[member].outcome.reached);
    });
  }
  listed moved;
  for (const index_t member : accepted) {
    guarded(member, [&] {
      if (accept_step(member)) moved.push_back(member);
    });
  }
  output_.flush();
  for (const index_t member : moved) method_->note(member, member_news::accepted);
  if (run_.is_batch()) {
    attempts_.commit(moved);
  } else if (!moved.empty()) {
    method_->move_on();
    run_.accept(members_[0].driver.t, 1, *method_);
  }
  return moved;
}

// A member whose saves do not fit waits, and then takes the very same step again.
template <real T>
bool adaptive_loop<T>::accept_step(index_t member) {
  member_state& mine = members_[member];
  const attempt_state& state = attempts_[member];
  step_result outcome = state.outcome;
  const time_grid step = one_step(mine.driver.t, outcome.reached);
  event_set<T>* const events = events_ ? &(*events_)[member] : nullptr;
  if (events != nullptr) outcome.cut_short(step, events->first_in(state.interval));
  const double cut = outcome.reached;
  const bool acts = events != nullptr && events->is_to_act(cut);
  step_driver after = mine.driver;
  after.controller = state.judged;
  after.conclude(outcome, state.interval);
  const double until = acts ? last_save_at(cut, after, state.interval) : cut;
  waits_[member] = !output_.save_until(member, mine, state.interval, until, step, cut);
  if (waits_[member]) return false;
  if (acts) output_.flush();
  if (events != nullptr) events->cut_step(cut, attempts_.is_graph());
  mine.driver = after;
  if (cut != step.end) mine.knows_dxdt = changed;
  return true;
}

template <real T>
void adaptive_loop<T>::follow_step(index_t member, const step_limits& whole) {
  member_state& mine = members_[member];
  step_driver& driver = mine.driver;
  if (events_) {
    event_set<T>& events = (*events_)[member];
    if (events.act(driver) || events.is_on_schedule(whole, driver.t)) mine.knows_dxdt = changed;
    if (mine.knows_dxdt == changed) return;
    if (driver.how == ending::reached && events.is_at_rest(whole)) driver.how = ending::steady;
  }
  if (!run_.has_listener()) return;
  for (input_clock& clock : input_clocks_) clock.forget();
  if (acts_between_steps(member, whole)) mine.knows_dxdt = changed;
}

template <real T>
void adaptive_loop<T>::settle(const step_limits& whole) {
  const auto all = [](const member_state& /*mine*/) { return true; };
  const auto is_unsettled = [](const member_state& mine) { return mine.knows_dxdt != settled; };
  for (const index_t member : run_.is_batch() ? those_that(all) : those_that(is_unsettled)) {
    member_state& mine = members_[member];
    run_.statistics.time = mine.driver.t;
    waits_[member] = !output_.save_until(member, mine, whole, mine.driver.t);
  }
  output_.flush();
  if (whole.start == whole.end) return;

  const listed sizeless =
      those_that([](const member_state& mine) { return mine.driver.size == 0; });
  if (!sizeless.empty()) {
    tolerance usual = allowed_;
    usual.of_fields = nullptr;
    choose_first_steps<T>(run_, probe_, usual, whole, sizeless, members_);
  }
  for (const index_t member : those_that(is_unsettled))
    guarded(member, [&] { start_afresh(member, whole); });

  const listed fresh = those_that(is_unsettled);
  stage_sequence<T>* const stages = method_->stages();
  if (!run_.is_batch() && is_unsettled(members_[0])) {
    method_->forget_dxdt();
    if (members_[0].knows_dxdt == changed) attempts_.forget();
  } else if (!fresh.empty() && stages != nullptr && stages->first_dxdt() != nullptr) {
    probe_.aim(fresh, [this](index_t member) {
      return one_step(members_[member].driver.t, members_[member].driver.t);
    });
    probe_.evaluate(run_.current().data(), stages->first_dxdt());
  }
  if (scales_ && scales_->update(those_that(all), members_, whole)) scales_->tell(*method_);
  for (const index_t member : fresh) {
    members_[member].knows_dxdt = settled;
    method_->note(member, member_news::changed);
  }
}

// After a switch, or when the state or the model may have changed.
template <real T>
void adaptive_loop<T>::start_afresh(index_t member, const step_limits& whole) {
  member_state& mine = members_[member];
  for (;; mine.knows_dxdt = changed) {
    if (mine.knows_dxdt == changed) {
      mine.driver.restart(mine.driver.t);
      if (!input_clocks_.empty()) input_clocks_[member].forget();
    }
    if (!acts_between_steps(member, whole)) return;
  }
}

template <real T>
bool adaptive_loop<T>::acts_between_steps(index_t member, const step_limits& whole) {
  member_state& mine = members_[member];
  step_driver& driver = mine.driver;
  if (!events_ || !driver.goes_on(whole)) return false;
  event_set<T>& events = (*events_)[member];
  const double until = last_save_at(driver.t, driver, whole);
  const bool has_room = output_.has_room(mine, whole, until);
  if (has_room) events.rearm(driver.propose(whole), whole);
  if (!has_room || events.is_to_act(driver.t)) {
    waits_[member] = !output_.save_until(member, mine, whole, until);
    output_.flush();
  }
  return has_room && events.act(driver);
}

template class adaptive_loop<float>;
template class adaptive_loop<double>;

}  // namespace rhodes::detail
