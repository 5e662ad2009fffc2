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
event_set<T>::event_set(trajectory<T>& run, adaptive_stepper<T>& method, int order, index_t member)
    : run_(run), method_(method), member_(member) {
  const context& ctx = run.f.context();
  std::vector<event> given = run.options.events;
  if (const auto bound = run.options.steady)
    given.push_back(stop_when_steady<T>(run.f.size(), dxdt_within<T>{*bound}));
  for (const event& each : given) {
    watched added{std::dynamic_pointer_cast<const watcher<T>>(each.watcher)};
    require(added.what != nullptr, "event ", events_.size(),
            each.watcher ? " was made for another precision than the model's" : " is empty");
    added.own = shared_items(*run.f.model, *added.what);
    lowered_.push_back({.is_criterion = added.what->is_criterion ? 1 : 0});
    if (const index_t count = added.what->count; added.has_function()) {
      added.before = {ctx, std::vector<watch>(count)};
      added.after = zeroed_buffer<watch>(ctx, count);
      added.suspects = {ctx, count};
      added.found = {ctx, count};
      // On the CPU, pages that are never written take no memory.
      added.hits = ctx.on_gpu() ? zeroed_buffer<watch_hit>(ctx, max_hits_per_item * count)
                                : buffer<watch_hit>(ctx, max_hits_per_item * count);
    }
    events_.push_back(std::move(added));
  }
  flags_ = {ctx, lowered_};
  lowered_copy_ = {ctx, lowered_};
  hit_counts_ = {ctx, std::ssize(events_)};
  dxdt_ = {ctx, run.f.size()};
  samples_.degree = std::clamp(order, 3, moment<T>::max_terms);
  for (int j = 0; j <= samples_.degree; ++j)
    samples_.fractions[j] = (1 - std::cos(std::numbers::pi * j / samples_.degree)) / 2;
}

template <real T>
void event_set<T>::run_all(watch_job<T> job) const {
  for (std::size_t e = 0; e < events_.size(); ++e) {
    const watched& each = events_[e];
    const bool judges = job.task == watch_task::look || job.task == watch_task::foresee;
    if (!each.has_function() && !(each.what->is_criterion && judges)) continue;
    job.flags = flags_.data() + e;
    job.before = each.before.data();
    job.after = each.after.data();
    job.suspects = each.suspects.data();
    job.found = each.found.data();
    job.hits = each.hits.data();
    job.hit_count = hit_counts_.data() + e;
    each.what->run(run_.f.context(), job);
  }
}

template <real T>
void event_set<T>::lower_flags() const {
  copy(run_.f.context(), lowered_copy_.values(), flags_.values());
}

template <real T>
double event_set<T>::pending(const watched& each, const step_limits& interval, double now) const {
  if (!each.what->next_time) return interval.direction * infinity;
  return each.on_schedule.pending(
      now, interval, [&](double t) { return each.what->next_time(t, interval.direction); });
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
    run_.f.evaluate(run_.current(), dxdt_.values(), step.origin);
    collect_hits({.task = watch_task::rearm,
                  .x = run_.current().data(),
                  .dxdt = dxdt_.data(),
                  .samples = {step},
                  .interval = interval});
  }
  for (watch_hit& hit : hits_) {
    const watcher<T>& what = *events_[hit.event].what;
    if (hit.status == due::yes) continue;
    const bool takes_place = what.acts_at_start
                                 ? what.acts_at_start(occurrence_of(hit, step.origin), hit.status)
                                 : what.act && hit.status == due::if_reset;
    hit.status = takes_place ? due::yes : due::no;
  }
  for (int e = 0; e < std::ssize(events_); ++e) {
    const double next = pending(events_[e], interval, step.origin);
    if (is_nan(next))
      run_.fail(ending::not_finite, text("event ", e, " has no next time"), "Check its schedule");
    if (!is_now(next, step.origin, interval)) continue;
    events_[e].on_schedule.value = next;
    hits_.push_back({{member_, e, 0, next}, {}});
  }
  std::ranges::sort(hits_, {},
                    [](const watch_hit& hit) { return std::pair(hit.event, hit.index); });
  log_and_keep_actions();
}

template <real T>
watch_job<T> event_set<T>::looking(const time_grid& step, stage_time end) {
  const auto known = method_.end_dxdt();
  if (!known &&
      std::ranges::any_of(events_, [](const watched& each) { return each.what->run != nullptr; }))
    run_.f.evaluate(run_.next(), dxdt_.values(), end);
  return {watch_task::look,
          run_.next().data(),
          known.value_or(dxdt_.data()),
          {step, 1, {0, 1}, {run_.current().data(), run_.next().data()}}};
}

template <real T>
void event_set<T>::queue_looks(const step_run* clock, const int* moved_on) {
  watch_job<T> job = looking({}, {clock, 0, 1});
  job.clock = clock;
  job.moved_on = moved_on;
  run_all(job);
}

template <real T>
std::vector<watch_flags> event_set<T>::flags_of_all() const {
  const context& ctx = run_.f.context();
  std::vector<watch_flags> seen = ctx.ranks().join(ctx.to_host(flags()));
  for (std::size_t k = events_.size(); k < seen.size(); ++k) {
    seen[k % events_.size()].raised |= seen[k].raised;
    seen[k % events_.size()].not_a_number |= seen[k].not_a_number;
  }
  seen.resize(events_.size());
  return seen;
}

template <real T>
double event_set<T>::first_in(const time_grid& step, const step_limits& interval) {
  samples_.step = step;
  lower_flags();
  run_all(looking(step, step.end));
  const std::vector<watch_flags> seen = flags_of_all();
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
  if (!is_suspect) return step.end;
  take_samples(step);
  collect_hits({.task = watch_task::locate, .samples = samples_, .interval = interval});
  const auto first = std::ranges::find_if(
      hits_, [this](const watch_hit& hit) { return acts(hit) || hit.status == due::no; });
  return first != hits_.end() ? first->time : step.end;
}

template <real T>
bool event_set<T>::is_to_act(double t) const {
  return std::ranges::any_of(
      hits_, [&](const watch_hit& hit) { return acts(hit) && coincide(hit.time, t); });
}

template <real T>
void event_set<T>::take_samples(const time_grid& step) {
  const index_t size = run_.f.size();
  if (sampled_.size() == 0) sampled_ = {run_.f.context(), (samples_.degree - 1) * size};
  samples_.states[0] = run_.current().data();
  samples_.states[samples_.degree] = run_.next().data();
  for (int j = 1; j < samples_.degree; ++j) {
    const view<T> place = sampled_.values().part((j - 1) * size, size);
    method_.state_at(run_.current(), run_.next(), step, step.at(0, samples_.fractions[j]), place);
    samples_.states[j] = place.data();
  }
}

template <real T>
void event_set<T>::collect_hits(const watch_job<T>& job) {
  const context& ctx = run_.f.context();
  const std::vector<index_t> none(events_.size());
  copy_bytes(ctx, none.data(), hit_counts_.data(), none.size() * sizeof(index_t));
  run_all(job);
  const std::vector<index_t> counts = ctx.to_host(hit_counts_.values());
  for (std::size_t e = 0; e < counts.size(); ++e) {
    const numbering* own = events_[e].own;
    if (counts[e] == 0 || (own == nullptr && ctx.ranks().rank() > 0)) continue;
    for (const watch_hit& hit : ctx.to_host(events_[e].hits.values().part(0, counts[e]))) {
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
void event_set<T>::cut_step(double cut) {
  const context& ctx = run_.f.context();
  std::erase_if(hits_, [&](const event_record& hit) {
    return (hit.time - cut) * samples_.step.dt > 0 && !coincide(hit.time, cut);
  });
  log_and_keep_actions();
  if (hits_.empty() && cut == samples_.step.end) {
    for (const watched& each : events_) copy(ctx, each.after.values(), each.before.values());
    return;
  }
  is_steady_ = false;
  ctx.for_each(run_.f.size(), sampling<T>{samples_, cut, run_.next().data()});
  run_all({.task = watch_task::cut, .x = run_.next().data(), .samples = samples_, .cut = cut});
}

template <real T>
bool event_set<T>::act(step_driver& driver) {
  if (hits_.empty()) return false;
  for (const watch_hit& hit : std::exchange(hits_, {})) {
    const occurrence<T> now = occurrence_of(hit, hit.came.step == 0 ? hit.time : driver.t);
    if (events_[hit.event].what->act(now) == reaction::stop) driver.how = ending::event;
    const auto pace = paces_.try_emplace({hit.event, hit.index}, event_pace<T>{driver.origin});
    if (pace.first->second.accumulates(driver.t, hit.came) && driver.how != ending::event)
      driver.how = ending::events_accumulate;
  }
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
  run_.f.evaluate(run_.current(), dxdt_.values(), later);
  lower_flags();
  run_all({watch_task::foresee, run_.current().data(), dxdt_.data(), {one_step(now, later)}});
  bool rests = false;
  for (const watch_flags& seen : flags_of_all()) {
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

template class event_set<float>;
template class event_set<double>;

}  // namespace rhodes::detail
