#include <rhodes/integrators/drivers/member_batch.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/checks/member_checks.hpp>
#include <rhodes/integrators/checks/resolution.hpp>
#include <rhodes/methods/stability_region.hpp>

#include <algorithm>
#include <cstring>

namespace rhodes::detail {
namespace {

constexpr index_t max_attempts_per_launch = 16384;
constexpr index_t max_slots = 1024;
constexpr index_t max_window_bytes = index_t{1} << 29;
constexpr index_t small_window_bytes = index_t{1} << 25;
constexpr index_t least_log_room = 4096;

}  // namespace

template <real T>
member_batch<T>::member_batch(rhs<T>& model, const run_plan<T>& chosen,
                              const solve_options& options, const tolerance& allowed,
                              index_t capacity, std::unique_ptr<batch_driver<T>> driver)
    : model_(model),
      context_(model.context()),
      size_(model.size()),
      kernels_(kernels_of(model)),
      driver_(std::move(driver)),
      event_bytes_(kernels_.traits().event_bytes),
      method_(*chosen.method),  // NOLINT(bugprone-unchecked-optional-access)
      options_(options),
      allowed_(allowed),
      plan_(chosen.members),
      is_noisy_(chosen.acting.noise),
      use_(time_use_of(model)),
      derivatives_(context_, driver_ ? 0 : capacity * size_),
      states_(context_, capacity),
      counts_(context_, 1),
      event_memory_(zeroed_buffer<std::byte>(context_, capacity * event_bytes_)),
      scales_(context_, allowed, driver_ ? 0 : capacity),
      input_clocks_(
          zeroed_buffer<input_clock>(context_, use_.has_inputs() && !driver_ ? capacity : 0)) {
  if (event_bytes_ > 0 && options.log_events)
    log_ =
        zeroed_buffer<event_record>(context_, max(capacity, least_log_room) + max_equation_events);
}

template <real T>
index_t member_batch<T>::bytes_per_member(const rhs<T>& model, const tolerance& allowed) {
  const index_t events = traits_of(model).event_bytes;
  // A check of the members takes six states, and about 300 bytes.
  return 8 * model.size() * index_t{sizeof(T)} + 300 + index_t{sizeof(member_state)} +
         index_t{sizeof(input_clock)} + scale_memory::bytes_per_member(allowed) +
         (events > 0 ? events + index_t{sizeof(event_record)} : 0);
}

template <real T>
void member_batch<T>::run(batch_task<T> task) {
  const index_t waves = divide_up(task.count, plan_.side_by_side);
  run_ = {.count = task.count,
          .size = size_,
          .inverse_size = 1 / static_cast<double>(size_),
          .equations = task.equations,
          .x = task.x,
          .derivatives = derivatives_.data(),
          .states = states_.data(),
          .counts = counts_.data(),
          .fresh = !task.resumed_after && !task.from,
          .first_step = abs(options_.dt.value_or(0)),
          .interval = {},
          .allowed = allowed_,
          .steady_rate = options_.steady.value_or(-1),
          .rest_stride = use_.any() || event_bytes_ > 0 ? task.saves.rest_stride() : 0,
          .follows_saves = !is_fixed() && use_.is_unseen && !options_.max_step,
          .pauses_to_check = is_fixed() && has_stability_limit(method_),
          .attempts_per_launch = static_cast<int>(std::clamp<index_t>(
              nanoseconds_per_launch / slowness(context_, sizeof(T)) / waves / plan_.attempt_work,
              1, max_attempts_per_launch)),
          .reviews = scales_.reviews(),
          .scales = scales_.scales(),
          .input_clocks = input_clocks_.data(),
          .event_memory = event_memory_.data(),
          .log = log_.data(),
          .log_room = log_.size() - max_equation_events};
  task_ = std::move(task);
  const batch_place from = task_.from.value_or(batch_place());
  open_window(from.first_save, from.window);
  std::optional<double> last_end;
  for (const step_limits& interval : plan_intervals()) {
    run_.interval = interval;
    run_.restarts = last_end ? interval.start != *last_end : !task_.from;
    if (!last_end || interval.start != interval.end) interval_start_ = interval.start;
    last_end = interval.end;
    passed_ = interval.start;
    if (!finish_interval()) break;
  }
  flush_window();
}

template <real T>
std::vector<step_limits> member_batch<T>::plan_intervals() {
  std::vector<step_limits> intervals = intervals_of(
      task_.span, options_, is_fixed(), method_.error_order, task_.resumed_after.value_or(0));
  if (task_.from) {
    skip_to_interval(intervals, task_.from->interval_start);
    std::vector<member_state> members = context_.to_host(states().part(0, run_.count));
    for (member_state& member : members)
      fit_to_interval(member.driver, intervals.front(), member.driver.t == task_.earlier_end);
    copy_bytes(context_, members.data(), states_.data(), members.size() * sizeof(member_state));
    context_.synchronize();
  }
  // An interval of no length makes the saves at the very end, and sets the members' times to it.
  if (run_.window > 0 || intervals.back().end != task_.span.end) {
    intervals.push_back(intervals.back());
    intervals.back().start = intervals.back().end = task_.span.end;
  }
  return intervals;
}

template <real T>
bool member_batch<T>::finish_interval() {
  static constexpr member_counts none;
  for (bool is_cancelled = false;;) {
    copy_bytes(context_, &none, counts_.data(), sizeof(none));
    if (driver_)
      driver_->run_members(run_);
    else
      kernels_.run_members(method_, run_);
    run_.fresh = run_.restarts = false;
    const member_counts left = context_.to_host(counts_.values()).front();
    if (left.logged > 0) {
      const auto found = context_.to_host(log_.values().part(0, left.logged));
      task_.log->insert(task_.log->end(), found.begin(), found.end());
    }
    const bool is_done = left.busy == 0 && left.waiting == 0;
    check_members(left.doubtful > 0,
                  is_done && run_.interval.start != run_.interval.end && !run_.interval.has_more());
    if (is_done) passed_ = run_.interval.end;
    if (left.busy == 0 && left.waiting > 0) {
      passed_ = window_times_[run_.window - 1];
      flush_window();
      open_window(run_.first_save);
    }
    is_cancelled = !task_.between(passed_) || is_cancelled;
    // A lone member first takes the step whose saves it has begun to hand out.
    const bool ends = is_cancelled && (run_.count > 1 || left.waiting == 0);
    if (task_.pause) task_.pause(ends);
    if (ends) return false;
    if (is_cancelled) run_.attempts_per_launch = 1;
    if (is_done) return true;
  }
}

template <real T>
void member_batch<T>::check_members(bool is_doubtful, bool is_at_end) {
  // A kernel's own doubts do not cover the slow growth of waves.
  constexpr double least_wave_limit = 0.5;
  is_in_doubt_ = run_.pauses_to_check &&
                 (is_doubtful || (is_at_end && stable_reach(method_, {0, 1}) < least_wave_limit));
  if (!task_.checks_members) return;
  if (is_in_doubt_)
    end_unstable_members<T>({model_, driver_.get(), run_, is_at_end && !is_noisy_}, method_);
  const double span = abs(task_.span.end - task_.span.start);
  const index_t steps =
      is_fixed() ? static_cast<index_t>(span / run_.interval.fixed) : options_.max_steps;
  if (is_at_end && may_lose_steps<T>(steps))
    end_unresolved_members<T>({model_, driver_.get(), run_}, options_, task_.span.start);
}

template <real T>
index_t member_batch<T>::room_for_window() const {
  const index_t values = run_.count * size_;
  const index_t bytes = min(static_cast<index_t>(spare_memory(context_) / 8),
                            task_.wants_small_window ? small_window_bytes : max_window_bytes);
  return std::clamp(max(bytes / (values * index_t{sizeof(T)}), saved_.size() / values), index_t{1},
                    max_slots);
}

template <real T>
void member_batch<T>::open_window(index_t first_save, index_t slots) {
  const index_t left = max(task_.saves.count() - first_save, 0);
  run_.first_save = first_save;
  run_.window = static_cast<int>(min(left, slots > 0 || left == 0 ? slots : room_for_window()));
  window_times_.assign(run_.window + 2, direction_of(task_.span) * infinity);
  for (index_t slot = 0; slot < run_.window + 2 && slot < left; ++slot)
    window_times_[slot] = task_.saves.time_of(first_save + slot);
  if (const index_t values = run_.window * run_.count * size_; saved_.size() < values) {
    saved_ = {};
    saved_ = zeroed_buffer<T>(context_, values);
  }
  if (times_.size() < run_.window + 2) times_ = {context_, run_.window + 2};
  copy_bytes(context_, window_times_.data(), times_.data(), window_times_.size() * sizeof(double));
  run_.save_times = times_.data();
  run_.saved = saved_.data();
}

template <real T>
void member_batch<T>::flush_window() {
  if (run_.window == 0) return;
  task_.take_saves(
      {run_.count, size_, run_.first_save, run_.window, run_.save_times, run_.saved, run_.states},
      std::span(window_times_).first(run_.window));
  run_.first_save += std::exchange(run_.window, 0);
}

template <real T>
void member_batch<T>::empty_window(index_t made) {
  flush_window();
  open_window(made);
}

template <real T>
double member_batch<T>::typical_time() const {
  constexpr index_t max_asked = 256;
  const index_t asked = min(run_.count, max_asked);
  double sum = 0;
  for (const member_state& member :
       context_.to_host(states().part((run_.count - asked) / 2, asked)))
    sum += member.driver.how == ending::reached ? member.driver.t : task_.span.end;
  return sum / static_cast<double>(asked);
}

template <real T>
bool member_batch<T>::holds_dxdt(const member_state& member) const {
  return member.knows_dxdt > 0 && member.driver.goes_on(run_.interval) &&
         run_.interval.start != run_.interval.end;
}

template <real T>
void member_batch<T>::serialize_memory(const archive& ar, index_t count) {
  serialize_events(ar, count);
  scales_.serialize(ar, count);
  if (driver_) driver_->serialize(ar);
  if (input_clocks_.size() == 0) return;
  const view<input_clock> memory = input_clocks_.values().part(0, count);
  std::vector<input_clock> clocks =
      ar.reads() ? std::vector<input_clock>(count) : context_.to_host(memory);
  ar.lenient().records("input_clocks", clocks, input_clock_fields);
  if (ar.reads()) ar.upload("input_clocks", clocks, memory);
}

template <real T>
void member_batch<T>::serialize_events(const archive& ar, index_t count) {
  // A member has all its watches, and then all its paces.
  const index_t bytes = event_bytes_;
  const index_t events = bytes / index_t{sizeof(watch) + sizeof(event_pace<T>)};
  if (events == 0) return;
  const view<std::byte> memory = event_memory_.values().part(0, count * bytes);
  std::vector<std::byte> all =
      ar.reads() ? std::vector<std::byte>(memory.size()) : context_.to_host(memory);
  const auto serialize_part = [&]<class Record>(const char* name, std::vector<Record> part,
                                                index_t offset, const auto& fields) {
    for (index_t m = 0; m < count; ++m)
      std::memcpy(&part[m * events], &all[m * bytes + offset], events * sizeof(Record));
    ar.records(name, part, fields);
    ar.require_count(name, std::ssize(part), count * events);
    for (index_t m = 0; m < count; ++m)
      std::memcpy(&all[m * bytes + offset], &part[m * events], events * sizeof(Record));
  };
  serialize_part("watches", std::vector<watch>(count * events), 0, watch_fields);
  serialize_part("paces", std::vector<event_pace<T>>(count * events), events * sizeof(watch),
                 pace_fields);
  if (ar.reads()) ar.upload("events", all, memory);
}

template <real T>
void member_batch<T>::serialize(const archive& ar, index_t count, batch_place& at) {
  ar("leg_start", at.interval_start);
  ar("first_save", at.first_save);
  ar("window", at.window);
  require(at.first_save >= 0 && at.window >= 0 && at.window <= max_slots,
          "the checkpoint has a window of saves that is out of range");
  const view<member_state> memory = states().part(0, count);
  std::vector<member_state> members;
  if (!ar.reads()) members = context_.to_host(memory);
  for (member_state& member : members) {
    if (member.knows_dxdt > 0 && !holds_dxdt(member)) member.knows_dxdt = -1;
  }
  ar.records("members", members, member_fields);
  std::vector<std::int32_t> has_scales(members.size(), 1);
  for (std::size_t m = 0; m < members.size() && !ar.reads(); ++m)
    has_scales[m] = members[m].has_scales;
  ar.lenient().list("has_scales", has_scales);
  ar.require_count("has_scales", std::ssize(has_scales), std::ssize(members));
  for (std::size_t m = 0; m < members.size(); ++m) members[m].has_scales = has_scales[m];
  bool has_arrivals = std::ranges::any_of(members, [this](const member_state& member) {
    return member.driver.t == task_.span.end ||
           (task_.saves.saves_end() && member.saves == task_.saves.count());
  });
  ar("has_arrivals", has_arrivals);
  if (ar.reads()) ar.upload("members", members, memory);
  if (!driver_ &&
      std::ranges::any_of(members, [](const member_state& each) { return each.knows_dxdt > 0; }))
    ar.values("slopes", derivatives().part(0, count * size_));
  if (ar.reads()) saved_ = {context_, at.window * count * size_};
  ar.values("saved", saved_.values().part(0, at.window * count * size_));
  serialize_memory(ar, count);
}

template class member_batch<float>;
template class member_batch<double>;

}  // namespace rhodes::detail
