#include <rhodes/integrators/member_batch.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

constexpr index_t most_attempts_per_launch = 16384;
constexpr index_t most_slots = 1024;
constexpr index_t most_window_bytes = index_t{1} << 29;
constexpr index_t least_log_room = 4096;

}  // namespace

template <real T>
member_batch<T>::member_batch(rhs<T>& model, steps_members<T>& engine, const recipe& method,
                              const solve_options& options, const tolerance& allowed,
                              index_t capacity)
    : context_(model.context()),
      size_(model.size()),
      engine_(engine),
      method_(method),
      options_(options),
      allowed_(allowed),
      plan_(engine.plan_members(method)),
      slopes_(context_, capacity * size_),
      states_(context_, capacity),
      counts_(context_, 1),
      event_memory_(context_, capacity * engine.event_bytes()) {
  if (engine.event_bytes() > 0 && options.log_events)
    log_ = {context_, max(capacity, least_log_room) + most_equation_events};
}

template <real T>
index_t member_batch<T>::bytes_per_member(const rhs<T>& model, const steps_members<T>& engine) {
  return 2 * model.size() * index_t{sizeof(T)} + index_t{sizeof(member_state)} +
         (engine.event_bytes() > 0 ? engine.event_bytes() + index_t{sizeof(event_record)} : 0);
}

template <real T>
void member_batch<T>::run(batch_task<T> task) {
  const index_t waves = divide_up(task.count, plan_.side_by_side);
  member_run<T> run{
      .count = task.count,
      .size = size_,
      .inverse_size = 1 / static_cast<double>(size_),
      .equations = task.equations,
      .x = task.x,
      .slopes = slopes_.data(),
      .states = states_.data(),
      .counts = counts_.data(),
      .fresh = !task.resumed_after,
      .first_step = abs(options_.dt.value_or(0)),
      .leg = {},
      .allowed = allowed_,
      .steady_slope = options_.steady_slope.value_or(-1),
      .most_attempts = static_cast<int>(std::clamp<index_t>(
          nanoseconds_per_launch / waves / plan_.attempt_work, 1, most_attempts_per_launch)),
      .event_memory = event_memory_.data(),
      .log = log_.data(),
      .log_room = log_.size() - most_equation_events};
  open_window(task, run);
  const bool fixed = options_.fixed_step || method_.error_order == 0;
  std::vector<step_limits> legs =
      legs_of(task.span, options_, fixed, method_.error_order, task.resumed_after.value_or(0));
  // A leg of no length makes the saves at the very end, and sets the members' times to it.
  if (run.window > 0 || legs.back().end != task.span.end) {
    legs.push_back(legs.back());
    legs.back().start = legs.back().end = task.span.end;
  }
  for (const step_limits& leg : legs) {
    run.leg = leg;
    run.restarts = true;
    passed_ = leg.start;
    if (!finish_leg(task, run)) break;
  }
  flush_window(task, run);
}

template <real T>
bool member_batch<T>::finish_leg(batch_task<T>& task, member_run<T>& run) {
  static constexpr member_counts none;
  for (bool is_cancelled = false;;) {
    copy_bytes(context_, &none, counts_.data(), sizeof(none));
    engine_.run_members(method_, run);
    run.fresh = run.restarts = false;
    const member_counts left = context_.to_host(counts_.values()).front();
    if (left.logged > 0) {
      const auto found = context_.to_host(log_.values().part(0, left.logged));
      task.log->insert(task.log->end(), found.begin(), found.end());
    }
    const bool is_done = left.busy == 0 && left.waiting == 0;
    if (is_done) passed_ = run.leg.end;
    if (left.busy == 0 && left.waiting > 0) {
      passed_ = window_times_[run.window - 1];
      flush_window(task, run);
      run.first_save += run.window;
      open_window(task, run);
    }
    is_cancelled = !task.between(passed_) || is_cancelled;
    // A lone member first takes the step whose saves it has begun to hand out.
    if (is_cancelled && (run.count > 1 || left.waiting == 0)) return false;
    if (is_cancelled) run.most_attempts = 1;
    if (is_done) return true;
  }
}

template <real T>
void member_batch<T>::open_window(batch_task<T>& task, member_run<T>& run) {
  const index_t values = task.count * size_;
  const index_t slot_bytes = values * index_t{sizeof(T)};
  const auto next = [&task] { return task.saves.due_by(task.span.end); };
  index_t room = 0;
  if (next()) {
    const auto spare = static_cast<index_t>(spare_memory(context_) / 8);
    room = std::clamp(max(min(spare, most_window_bytes) / slot_bytes, saved_.size() / values),
                      index_t{1}, most_slots);
  }
  window_times_.clear();
  for (auto t = next(); t && std::ssize(window_times_) < room; t = next()) {
    window_times_.push_back(*t);
    task.saves.pop();
  }
  run.window = static_cast<int>(window_times_.size());
  window_times_.push_back(next().value_or(direction_of(task.span) * infinity));
  if (saved_.size() < run.window * values) {
    saved_ = {};
    saved_ = {context_, run.window * values};
  }
  if (times_.size() <= run.window) times_ = {context_, run.window + 1};
  copy_bytes(context_, window_times_.data(), times_.data(), window_times_.size() * sizeof(double));
  run.save_times = times_.data();
  run.saved = saved_.data();
}

template <real T>
void member_batch<T>::flush_window(const batch_task<T>& task, const member_run<T>& run) {
  if (run.window == 0) return;
  task.take_saves(
      {run.count, size_, run.first_save, run.window, run.save_times, run.saved, run.states},
      std::span(window_times_).first(run.window));
}

template class member_batch<float>;
template class member_batch<double>;

}  // namespace rhodes::detail
