#include <rhodes/integrators/events/event_set.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/events.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

namespace rhodes::detail {
namespace {

template <class T>
struct dxdt_within {
  double bound;

  RHODES_FN bool operator()(const moment<T>& /*x*/, const moment<T>& dxdt, index_t i) const {
    return abs(dxdt[i]) <= bound;
  }
};

template <class T>
struct sampling {
  step_samples<T> samples;
  double time;
  T* to;

  RHODES_FN void operator()(index_t i) const { to[i] = samples.at(samples.step, time)[i]; }
};

template <real T>
const numbering* shared_items(const rhs<T>& model, const watcher<T>& what) {
  const communicator& ranks = model.context().ranks();
  require(ranks.any(what.count > 0), "an event cannot watch 0 things");
  const model_part* part = model.layout().part.get();
  if (part == nullptr || what.is_criterion || what.next_time || what.reads == event_reads::no_state)
    return nullptr;
  require_to_split(what.reads == event_reads::each_item, "one function of the whole state");
  for (const numbering* own : {&part->sites, &part->values, &part->links}) {
    if (!ranks.any(own->size() != what.count)) return own;
  }
  throw input_error(
      "across ranks, an event must watch each of a rank's own sites, links or values: take its "
      "count from the model's layout");
}

}  // namespace

template <real T>
shared_events<T>::shared_events(trajectory<T>& run, adaptive_stepper<T>& stepper,
                                dense_output<T>& states, int order, index_t first,
                                member_scope scope)
    : ctx(run.f.context()),
      method(stepper),
      output(states),
      first_member(first),
      as_member(std::move(scope)),
      dxdt(ctx, run.f.model->size()) {
  std::vector<event> given = run.options.events;
  if (const auto bound = run.options.steady)
    given.push_back(stop_when_steady<T>(dxdt.size(), dxdt_within<T>{*bound}));
  for (const event& each : given) {
    const auto what = std::dynamic_pointer_cast<const watcher<T>>(each.watcher);
    require(what != nullptr, "event ", watchers.size(),
            each.watcher ? " was made for another precision than the model's" : " is empty");
    watchers.push_back(what);
    const index_t count = what->has_function() ? what->count : 0;
    found.emplace_back(ctx, count);
    // On the CPU, pages that are never written take no memory.
    hits.push_back(ctx.on_gpu() ? zeroed_buffer<watch_hit>(ctx, max_hits_per_item * count)
                                : buffer<watch_hit>(ctx, max_hits_per_item * count));
  }
  std::vector<watch_flags> none(run.f.count() * watchers.size());
  for (std::size_t k = 0; k < none.size(); ++k)
    none[k].is_criterion = watchers[k % watchers.size()]->is_criterion ? 1 : 0;
  flags = {ctx, none};
  lowered = {ctx, none};
  hit_counts = {ctx, std::ssize(watchers)};
  samples.degree = std::clamp(order, 3, moment<T>::max_terms);
  for (int j = 0; j <= samples.degree; ++j)
    samples.fractions[j] = (1 - std::cos(std::numbers::pi * j / samples.degree)) / 2;
}

template <real T>
std::vector<watch_flags> shared_events<T>::read(view<watch_flags> some) const {
  std::vector<watch_flags> all = ctx.ranks().join(ctx.to_host(some));
  for (index_t k = some.size(); k < std::ssize(all); ++k) {
    all[k % some.size()].raised |= all[k].raised;
    all[k % some.size()].not_a_number |= all[k].not_a_number;
  }
  all.resize(some.size());
  return all;
}

template <real T>
event_set<T>::event_set(trajectory<T>& run, shared_events<T>& shared, index_t member)
    : run_(run), shared_(shared), place_(member), member_(shared.first_member + member) {
  const context& ctx = run.f.context();
  for (const auto& what : shared.watchers) {
    watched& added = events_.emplace_back(watched{what, shared_items(*run.f.model, *what)});
    if (!added.has_function()) continue;
    added.before = {ctx, std::vector<watch>(what->count)};
    added.after = zeroed_buffer<watch>(ctx, what->count);
    added.suspects = {ctx, what->count};
  }
}

template <real T>
view<watch_flags> event_set<T>::own_part(const buffer<watch_flags>& all) const {
  return all.values().part(place_ * std::ssize(events_), std::ssize(events_));
}

template <real T>
void event_set<T>::on_host(const std::function<void()>& work) const {
  if (shared_.as_member) return shared_.as_member(place_, work);
  work();
}

template <real T>
void event_set<T>::run_all(watch_job<T> job) const {
  job.equations = run_.f.axis().equations.first;
  for (std::size_t e = 0; e < events_.size(); ++e) {
    const watched& each = events_[e];
    const bool judges = job.task == watch_task::look || job.task == watch_task::foresee;
    if (!each.has_function() && !(each.what->is_criterion && judges)) continue;
    job.flags = own_part(shared_.flags).data() + e;
    job.before = each.before.data();
    job.after = each.after.data();
    job.suspects = each.suspects.data();
    job.found = shared_.found[e].data();
    job.hits = shared_.hits[e].data();
    job.hit_count = shared_.hit_counts.data() + e;
    each.what->run(run_.f.context(), job);
  }
}

template <real T>
double event_set<T>::pending(const watched& each, const step_limits& interval, double now) const {
  if (!each.what->next_time) return interval.direction * infinity;
  if (each.next_time) return *each.next_time;
  double next = 0;
  on_host([&] {
    next = each.on_schedule.pending(
        now, interval, [&](double t) { return each.what->next_time(t, interval.direction); });
  });
  if (shared_.as_member) each.next_time = next;
  return next;
}

template <real T>
step_limits event_set<T>::limit(const step_limits& interval, double now) const {
  step_limits within = interval;
  for (const watched& each : events_) within = within.up_to(now, pending(each, interval, now));
  return within;
}

template <real T>
bool event_set<T>::is_on_schedule(const step_limits& interval, double now) const {
  return std::ranges::any_of(events_, [&](const watched& each) {
    return is_now(pending(each, interval, now), now, interval);
  });
}

template <real T>
occurrence<T> event_set<T>::occurrence_of(const event_record& hit, double t) const {
  return {
      run_.f.context(), run_.f.model->layout(), {member_, hit.event, hit.index, t}, run_.current()};
}

template <real T>
void event_set<T>::rearm(const time_grid& step, const step_limits& interval) {
  hits_.clear();
  unrest_ = no_number;
  if (std::ranges::any_of(events_, &watched::has_function)) {
    run_.f.evaluate(run_.current(), shared_.dxdt.values(), step.origin);
    collect_hits({.task = watch_task::rearm,
                  .x = run_.current().data(),
                  .dxdt = shared_.dxdt.data(),
                  .samples = {step},
                  .interval = interval});
  }
  for (watch_hit& hit : hits_) {
    const watcher<T>& what = *events_[hit.event].what;
    if (hit.status == due::yes) continue;
    bool takes_place = what.act && hit.status == due::if_reset;
    if (what.acts_at_start) {
      on_host(
          [&] { takes_place = what.acts_at_start(occurrence_of(hit, step.origin), hit.status); });
    }
    hit.status = takes_place ? due::yes : due::no;
  }
  for (int e = 0; e < std::ssize(events_); ++e) {
    events_[e].next_time.reset();
    const double next = pending(events_[e], interval, step.origin);
    if (is_nan(next))
      run_.fail(ending::not_finite, text("event ", e, " has no next time"), "Check its schedule");
    if (!is_now(next, step.origin, interval)) continue;
    events_[e].on_schedule.value = next;
    events_[e].next_time.reset();
    hits_.push_back({{member_, e, 0, next}, {}});
  }
  std::ranges::sort(hits_, {},
                    [](const watch_hit& hit) { return std::pair(hit.event, hit.index); });
  log_and_keep_actions();
}

template <real T>
watch_job<T> event_set<T>::looking(const time_grid& step, stage_time end) {
  const auto known = shared_.method.end_dxdt();
  if (!known &&
      std::ranges::any_of(events_, [](const watched& each) { return each.what->run != nullptr; }))
    run_.f.evaluate(run_.next(), shared_.dxdt.values(), end);
  return {watch_task::look,
          run_.next().data(),
          known ? *known + place_ * run_.f.size() : shared_.dxdt.data(),
          {step, 1, {0, 1}, {run_.current().data(), run_.next().data()}}};
}

template <real T>
void event_set<T>::queue_looks(const step_run* clock, const int* moved_on) {
  watch_job<T> job = looking({}, {{clock}, 0, 1});
  job.clock = clock;
  job.moved_on = moved_on;
  run_all(job);
}

template <real T>
void event_set<T>::queue_look(const time_grid& step) {
  step_ = step;
  run_all(looking(step, step.end));
}

template <real T>
double event_set<T>::first_in(const step_limits& interval) {
  const auto seen = std::span(shared_.seen).subspan(place_ * events_.size(), events_.size());
  bool is_suspect = false;
  is_steady_ = false;
  for (std::size_t e = 0; e < seen.size(); ++e) {
    if (seen[e].not_a_number != 0) {
      run_.fail(ending::not_finite,
                text("the function of event ", e, " is not a number after the step that starts"),
                "Check that function");
    }
    if (seen[e].needs_host()) (seen[e].is_criterion != 0 ? is_steady_ : is_suspect) = true;
  }
  hits_.clear();
  if (!is_suspect) return step_.end;
  take_samples();
  collect_hits({.task = watch_task::locate, .samples = shared_.samples, .interval = interval});
  const auto first = std::ranges::find_if(
      hits_, [this](const watch_hit& hit) { return acts(hit) || hit.status == due::no; });
  return first != hits_.end() ? first->time : step_.end;
}

template <real T>
bool event_set<T>::is_to_act(double t) const {
  return std::ranges::any_of(
      hits_, [&](const watch_hit& hit) { return acts(hit) && coincide(hit.time, t); });
}

template <real T>
void event_set<T>::take_samples() {
  shared_.samples.step = step_;
  const index_t size = run_.f.size();
  if (shared_.sampled.size() == 0)
    shared_.sampled = {run_.f.context(), (shared_.samples.degree - 1) * size};
  shared_.samples.states[0] = run_.current().data();
  shared_.samples.states[shared_.samples.degree] = run_.next().data();
  for (int j = 1; j < shared_.samples.degree; ++j) {
    const view<T> place = shared_.sampled.values().part((j - 1) * size, size);
    shared_.output.state_at(place_, step_, step_.at(0, shared_.samples.fractions[j]), place);
    shared_.samples.states[j] = place.data();
  }
}

template <real T>
void event_set<T>::collect_hits(const watch_job<T>& job) {
  const context& ctx = run_.f.context();
  const std::vector<index_t> none(events_.size());
  copy_bytes(ctx, none.data(), shared_.hit_counts.data(), none.size() * sizeof(index_t));
  run_all(job);
  const std::vector<index_t> counts = ctx.to_host(shared_.hit_counts.values());
  for (std::size_t e = 0; e < counts.size(); ++e) {
    const numbering* own = events_[e].own;
    if (counts[e] == 0 || (own == nullptr && ctx.ranks().rank() > 0)) continue;
    for (const watch_hit& hit : ctx.to_host(shared_.hits[e].values().part(0, counts[e]))) {
      const index_t index = own != nullptr ? (*own)[hit.index] : hit.index;
      hits_.push_back({{member_, static_cast<int>(e), index, hit.time}, hit.came, hit.status});
    }
  }
  hits_ = ctx.ranks().join(std::move(hits_));
  std::ranges::sort(hits_, {}, [&job](const event_record& hit) {
    return std::tuple(job.interval.direction * hit.time, hit.event, hit.index);
  });
}

template <real T>
void event_set<T>::log_and_keep_actions() {
  for (const watch_hit& hit : hits_) {
    if (run_.options.log_events && hit.status == due::yes) run_.statistics.events.push_back(hit);
  }
  std::erase_if(hits_, [this](const watch_hit& hit) { return !acts(hit); });
}

template <real T>
void event_set<T>::cut_step(double cut, bool is_in_graph) {
  const context& ctx = run_.f.context();
  std::erase_if(hits_, [&](const event_record& hit) {
    return (hit.time - cut) * step_.dt > 0 && !coincide(hit.time, cut);
  });
  log_and_keep_actions();
  if (hits_.empty() && cut == step_.end) {
    for (watched& each : events_) {
      if (is_in_graph)
        copy(ctx, each.after.values(), each.before.values());
      else
        std::swap(each.after, each.before);
    }
    return;
  }
  is_steady_ = false;
  ctx.for_each(run_.f.size(), sampling<T>{shared_.samples, cut, run_.next().data()});
  run_all(
      {.task = watch_task::cut, .x = run_.next().data(), .samples = shared_.samples, .cut = cut});
}

template <real T>
bool event_set<T>::act(step_driver& driver) {
  if (hits_.empty()) return false;
  on_host([&] {
    for (const watch_hit& hit : std::exchange(hits_, {})) {
      const occurrence<T> now = occurrence_of(hit, hit.came.step == 0 ? hit.time : driver.t);
      if (events_[hit.event].what->act(now) == reaction::stop) driver.how = ending::event;
      const auto pace = paces_.try_emplace({hit.event, hit.index}, event_pace<T>{driver.origin});
      if (pace.first->second.accumulates(driver.t, hit.came) && driver.how != ending::event)
        driver.how = ending::events_accumulate;
    }
  });
  if (!vector_norms<T>::all_finite(run_.f.context(), run_.current())) {
    throw solve_error(
        ending::not_finite, driver.t,
        text("an event's action at t = ", driver.t, " left a value that is not finite"));
  }
  return true;
}

template <real T>
bool event_set<T>::rests_at(double later, const step_limits& interval) {
  const double now = run_.time();
  const auto acts_by_then = [&](const watched& each) {
    return interval.reaches(later, pending(each, interval, now));
  };
  if (std::ranges::any_of(events_, acts_by_then)) return false;
  run_.f.evaluate(run_.current(), shared_.dxdt.values(), later);
  copy(run_.f.context(), own_part(shared_.lowered), own_part(shared_.flags));
  run_all(
      {watch_task::foresee, run_.current().data(), shared_.dxdt.data(), {one_step(now, later)}});
  bool rests = false;
  for (const watch_flags& seen : shared_.read(own_part(shared_.flags))) {
    if (seen.is_criterion == 0 && seen.raised != 0) return false;
    rests = rests || (seen.is_criterion != 0 && seen.raised == 0);
  }
  return rests;
}

template <real T>
bool event_set<T>::is_at_rest(const step_limits& interval) {
  if (!std::exchange(is_steady_, false)) return false;
  const auto is_criterion = [](const watched& each) { return each.what->is_criterion; };
  if (!run_.inputs.use().any() && std::ranges::all_of(events_, is_criterion)) return true;
  if (interval.has_more() || interval.reaches(unrest_, run_.time())) return false;
  unrest_ = first_unrest(
      run_.time(), interval, run_.saves.rest_stride(),
      [this](const input_query& query) { return run_.inputs.look(query, run_.current().data()); },
      [&](double later) { return rests_at(later, interval); });
  return is_nan(unrest_);
}

template <real T>
void event_set<T>::serialize(const archive& ar) {
  ar("unrest", unrest_);
  for (std::size_t e = 0; e < events_.size(); ++e) {
    if (events_[e].what->next_time) ar(text("last_time_", e), events_[e].on_schedule.value);
    if (events_[e].has_function())
      ar.split(events_[e].own)
          .records(text("watches_", e), events_[e].before.values(), watch_fields);
  }
  std::vector<std::pair<std::pair<int, index_t>, event_pace<T>>> all(paces_.begin(), paces_.end());
  ar.records("paces", all, [](auto& each, const auto& visit) {
    visit("event", each.first.first);
    visit("index", each.first.second);
    pace_fields(each.second, visit);
  });
  paces_ = {all.begin(), all.end()};
}

template struct shared_events<float>;
template struct shared_events<double>;
template class event_set<float>;
template class event_set<double>;

}  // namespace rhodes::detail
