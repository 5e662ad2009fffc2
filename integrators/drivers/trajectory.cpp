#include <rhodes/integrators/drivers/trajectory.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/checks/resolution.hpp>
#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/integrators/drivers/tolerances.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

#include <cstdio>
#include <utility>

namespace rhodes::detail {
namespace {

template <real T>
class with_frozen_past final : public rhs<T> {
 public:
  with_frozen_past(rhs<T>& delayed, const noise_and_past<T>& past)
      : rhs<T>(delayed.context(), delayed.layout()), stages_(kernels_of(delayed)), past_(past) {}

  void evaluate(view<const T> x, view<T> dxdt, stage_time t) override {
    stage<T> work = evaluation_stage<T>(x.data(), nullptr, t);
    work.next = {.out = dxdt.data(), .dxdt_weight = 1};
    work.forced = past_;
    stages_.run_stage(work);
  }

 private:
  model_kernels<T>& stages_;
  noise_and_past<T> past_;
};

}  // namespace

void warn(const solve_options& options, const std::string& message) {
  if (options.on_warning) return options.on_warning(message);
  std::fprintf(stderr, "rhodes: warning: %s\n", message.c_str());
}

template <real T>
trajectory<T>::trajectory(rhs<T>& model, view<T> x, const solve_options& settings,
                          const method_spec* used, solve_statistics& counts,
                          const member_axis* members)
    : f{&model, &counts.evaluations, nullptr, members},
      options(settings),
      method(used),
      statistics(counts),
      inputs(model),
      listener_(listener_of(&model)),
      spare_(model.context(), f.size()),
      callers_(x.data(), x.size(), space_of(model.context())),
      current_(callers_),
      next_(spare_.values()) {
  if (members != nullptr) inputs.follow(members->count, members->equations);
}

template <real T>
trajectory<T>::trajectory(const trajectory& whole, const member_axis& one)
    : f{whole.f.model, whole.f.evaluations, nullptr, &one},
      options(whole.options),
      method(whole.method),
      statistics(whole.statistics),
      inputs(*f.model),
      listener_(nullptr) {}

template <real T>
trajectory<T>& trajectory<T>::member(index_t which) {
  if (!is_batch()) return *this;
  if (!one_) one_.reset(new trajectory(*this, one_axis_));
  const index_t size = f.model->size();
  one_axis_ = f.members->only(which);
  one_->current_ = current_.part(which * size, size);
  one_->next_ = next_.part(which * size, size);
  one_->saves = saves;
  one_->inputs.follow(1, one_axis_.equations);
  return *one_;
}

template <real T>
void trajectory<T>::begin(time_span interval, const observer<T>& observe,
                          const save_taker<T>* taker) {
  saves = save_schedule(interval, options, static_cast<bool>(observe));
  taps.reset();
  // Without actions at each step, only a save brings a state within its bounds.
  const bool is_bounded_at_saves =
      traits_of(*f.model).actions.has_bounds && (f.forced == nullptr || !f.forced->has_actions());
  if (taker != nullptr && f.size() <= tuning::max_values_to_tap && !is_bounded_at_saves)
    taps = std::make_unique<tapped_saves<T>>(f.context(), f.model->layout(), *taker, saves.count());
  span_ = interval;
  observe_ = &observe;
  statistics.time = interval.start;
  statistics.ending = ending::reached;
}

template <real T>
void trajectory<T>::settle() {
  copy(f.context(), current_, callers_);
  enforce_bounds(*f.model, callers_.data(), f.axis());
  current_ = callers_;
  next_ = spare_.values();
  f.context().synchronize();
}

template <real T>
void trajectory<T>::accept(double t, index_t steps, stepper<T>& by, bool in_next) {
  if (in_next) std::swap(current_, next_);
  statistics.time = t;
  statistics.steps += steps;
  if (listener_ == nullptr) return;
  listener_->after_step(current_, t);
  by.forget_dxdt();
}

template <real T>
void trajectory<T>::report() {
  if (span_.end == span_.start || statistics.ending == ending::cancelled) return;
  const bool wanted =
      !options.on_progress ||
      options.on_progress(
          {time(), (time() - span_.start) / (span_.end - span_.start), statistics.steps});
  if (f.context().ranks().any(!wanted) && goes_on() && time() != span_.end)
    statistics.ending = ending::cancelled;
}

template <real T>
void trajectory<T>::pause() {
  report();
  if (checkpoints != nullptr && goes_on() && checkpoints->is_due()) make_checkpoint(false);
}

template <real T>
void trajectory<T>::make_checkpoint(bool finished) {
  const double saved = last_save_.value_or(time());
  checkpoints->make(time(), direction_of(span_) * (saved - time()) > 0 ? saved : time(), finished);
}

template <real T>
void trajectory<T>::serialize(const archive& ar) {
  ar.state("x", current_);
  ending how = statistics.ending == ending::cancelled ? ending::reached : statistics.ending;
  std::vector<double> last = last_save_ ? std::vector{*last_save_} : std::vector<double>();
  ar("time", statistics.time);
  ar("steps", statistics.steps);
  ar("rejections", statistics.rejections);
  ar("evaluations", statistics.evaluations);
  ar("ending", how);
  ar.list("last_save", last);
  ar.records("events", statistics.events, event_fields);
  inputs.serialize(ar.lenient());
  if (!ar.reads()) return;
  statistics.ending = how;
  if (!last.empty()) last_save_ = last[0];
  saves.skip_past(time(), last_save_);
}

template <real T>
void trajectory<T>::save(double t, view<const T> values) {
  saves.pop();
  last_save_ = t;
  enforce_bounds(*f.model, values.data());
  (*observe_)(snapshot<T>(f.context(), t, values));
}

template <real T>
void trajectory<T>::save_tapped(index_t steps) {
  const std::span<const double> times = taps->times_within(steps);
  if (times.empty()) return;
  saves.seek(saves.made() + std::ssize(times));
  last_save_ = times.back();
  taps->hand_over(times);
}

template <real T>
void trajectory<T>::save_current(double until) {
  while (const auto t = saves.due_by(until)) save(*t, current_);
}

template <real T>
void trajectory<T>::save_early_end() {
  if (saves.saves_end() && last_save_ != time()) save(time(), current_);
}

template <real T>
void trajectory<T>::fail(ending cause, const std::string& what, const std::string& remedy) const {
  throw solve_error(cause, time(),
                    text(what, " at t = ", time(), ", where the last good state is. ", remedy));
}

template <real T>
const T* trajectory<T>::dxdt() {
  f.evaluate(current_, next_, time());
  return next_.data();
}

template <real T>
counted_rhs<T> trajectory<T>::frozen_f(bool at_rest) {
  if (f.forced == nullptr || !f.forced->has_past()) return f;
  with_past_ = std::make_unique<with_frozen_past<T>>(
      *f.model, f.forced->past_at(time(), current_.data(), at_rest));
  return {with_past_.get(), f.evaluations};
}

template <real T>
void trajectory<T>::check_resolution(double dt, index_t steps, bool is_fixed, bool is_ahead) {
  if (!(is_fixed && !is_ahead ? may_lose_steps<T>(steps) : may_drift<T>(steps))) return;
  const context& ctx = f.context();
  const field_map fields = fields_of(f.model->layout(), has_sites(*f.model));
  const buffer<stepped_to> taken(ctx, std::vector{stepped_to{time(), dt, steps}});
  const auto evaluate = [&](const T* x, double away, bool at_rest, T* out) {
    frozen_f(at_rest).evaluate({x, f.size(), space_of(ctx)}, {out, f.size(), space_of(ctx)},
                               one_step(span_.start, span_.end).clamp(time() + away * dt));
  };
  const auto away = static_cast<double>(is_ahead ? steps : -steps);
  if (find_unresolved<T>(ctx, {1, fields, current_.data(), taken.data(), is_fixed, away,
                               noise_in_fields(*f.model, options, fields),
                               traits_of(*f.model).obeys_guard, evaluate})
          .size() == 0)
    return;
  fail(ending::unresolved,
       text(std::is_same_v<T, float> ? "float" : "double", " cannot resolve steps of ", abs(dt),
            ", and rounding distorts the change"),
       unresolved_remedy<T>());
}

template class trajectory<float>;
template class trajectory<double>;

}  // namespace rhodes::detail
