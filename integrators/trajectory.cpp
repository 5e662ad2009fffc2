#include <rhodes/integrators/trajectory.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/member_batch.hpp>
#include <rhodes/integrators/vector_ops.hpp>
#include <rhodes/rhs/forced.hpp>

#include <cstdio>
#include <utility>

namespace rhodes::detail {

void warn(const solve_options& options, const std::string& message) {
  if (options.on_warning) return options.on_warning(message);
  std::fprintf(stderr, "rhodes: warning: %s\n", message.c_str());
}

template <real T>
bool warn_if_unresolved(const context& ctx, const solve_options& options, view<const T> x,
                        const T* slope, stepped_to now) {
  const index_t stuck =
      vector_norms<T>::count_unresolved(ctx, x, slope, now.dt, now.steps, visible_drift);
  // A few values are always near a turning point.
  const index_t size = ctx.ranks().sum(x.size());
  if (stuck <= size / 100) return false;
  const bool single = std::is_same_v<T, float>;
  warn(options, text(single ? "float" : "double", " cannot resolve steps of ", abs(now.dt),
                     ": at t = ", now.time, " rounding distorts the change of ", stuck, " of ",
                     size, " values. Use ", single ? "double or " : "", "larger steps"));
  return true;
}

template <real T>
trajectory<T>::trajectory(rhs<T>& model, view<T> x, const solve_options& settings,
                          const recipe* used, solve_statistics& counts)
    : f{&model, &counts.evaluations},
      options(settings),
      method(used),
      statistics(counts),
      listener_(listener_of(&model)),
      spare_(model.context(), model.size()),
      callers_(x.data(), x.size(), space_of(model.context())),
      current_(callers_),
      next_(spare_.values()) {}

template <real T>
void trajectory<T>::begin(time_span interval, const observer<T>& observe) {
  saves = save_schedule(interval, options, static_cast<bool>(observe));
  span_ = interval;
  observe_ = &observe;
  statistics.time = interval.start;
  statistics.ending = ending::reached;
}

template <real T>
void trajectory<T>::settle() {
  copy(f.context(), current_, callers_);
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
  by.forget_slope();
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
  if (keeper != nullptr && goes_on() && keeper->is_due()) make_checkpoint(false);
}

template <real T>
void trajectory<T>::make_checkpoint(bool finished) {
  const double saved = last_save_.value_or(time());
  keeper->make(time(), direction_of(span_) * (saved - time()) > 0 ? saved : time(), finished);
}

template <real T>
void trajectory<T>::keep(const ledger& book) {
  book.state("x", current_);
  ending how = statistics.ending == ending::cancelled ? ending::reached : statistics.ending;
  std::vector<double> last = last_save_ ? std::vector{*last_save_} : std::vector<double>();
  book("time", statistics.time);
  book("steps", statistics.steps);
  book("rejections", statistics.rejections);
  book("evaluations", statistics.evaluations);
  book("ending", how);
  book.list("last_save", last);
  book.records("events", statistics.events, event_fields);
  if (!book.reads()) return;
  statistics.ending = how;
  if (!last.empty()) last_save_ = last[0];
  saves.skip_past(time(), last_save_);
}

template <real T>
void trajectory<T>::save(double t, view<const T> values) {
  saves.pop();
  last_save_ = t;
  (*observe_)(snapshot<T>(f.context(), t, values));
}

template <real T>
void trajectory<T>::save_current() {
  while (const auto t = saves.due_by(time())) save(*t, current_);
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
const T* trajectory<T>::slope() {
  f.evaluate(current_, next_, time());
  return next_.data();
}

template <real T>
const T* trajectory<T>::slope_without_delays() {
  auto* functions = dynamic_cast<evaluates_members<T>*>(f.model);
  if (functions == nullptr || !functions->can_evaluate_members()) return nullptr;
  const buffer<double> now(f.context(), std::vector{time()});
  functions->evaluate_members(
      {1, own_equations(*f.model), current_.data(), now.data(), next_.data()});
  return next_.data();
}

template <real T>
void trajectory<T>::check_resolution(double dt, index_t steps) {
  if (warned_ || !may_lose_steps<T>(steps)) return;
  const T* typical = longest_delay_of(*f.model) ? slope_without_delays() : slope();
  warned_ = typical != nullptr &&
            warn_if_unresolved<T>(f.context(), options, current_, typical, {time(), dt, steps});
}

template bool warn_if_unresolved(const context&, const solve_options&, view<const float>,
                                 const float*, stepped_to);
template bool warn_if_unresolved(const context&, const solve_options&, view<const double>,
                                 const double*, stepped_to);
template class trajectory<float>;
template class trajectory<double>;

}  // namespace rhodes::detail
