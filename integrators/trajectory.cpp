#include <rhodes/integrators/trajectory.hpp>

#include <rhodes/integrators/vector_ops.hpp>

#include <algorithm>
#include <cstdio>
#include <limits>
#include <utility>

namespace rhodes::detail {

double time_slack(double a, double b) {
  return 4 * std::numeric_limits<double>::epsilon() * std::max(abs(a), abs(b));
}

save_schedule::save_schedule(time_span span, const solve_options& options, bool has_observer)
    : span_(span), direction_(span.end < span.start ? -1 : 1), listed_(&options.save_at) {
  require(!options.save_every || listed_->empty(), "give save_every or save_at, not both");
  const double slack = time_slack(span.start, span.end);
  if (options.save_every) {
    every_ = *options.save_every;
    require(every_ > 0 && is_finite(every_), "save_every must be positive, not ", every_);
    require(every_ > 4 * slack, "save_every = ", every_, " is too small to tell times apart");
  } else if (listed_->empty() && has_observer) {
    every_ = std::numeric_limits<double>::max();
  }
  for (std::size_t i = 0; i < listed_->size(); ++i) {
    const double t = (*listed_)[i];
    require(direction_ * (t - span.start) >= -slack && direction_ * (span.end - t) >= -slack,
            "the save time ", t, " is outside the interval from ", span.start, " to ", span.end);
    require(i == 0 || direction_ * (t - (*listed_)[i - 1]) > 0, "the save time ", t,
            " is out of order: list the times as they are reached, each once");
  }
  next_ = find();
}

std::optional<double> save_schedule::find() const {
  if (every_ == 0) {
    if (taken_ == std::ssize(*listed_)) return {};
    return one_step(span_.start, span_.end).clamp((*listed_)[taken_]);
  }
  if (taken_ == 0) return span_.start;
  if (next_ == span_.end) return {};
  const double t = time_grid{span_.start, direction_ * every_, span_.end}.at(taken_);
  return abs(span_.end - t) <= time_slack(span_.start, span_.end) ? span_.end : t;
}

std::optional<double> save_schedule::due_by(double t) const {
  return next_ && direction_ * (t - *next_) >= 0 ? next_ : std::nullopt;
}

void save_schedule::pop() {
  ++taken_;
  next_ = find();
}

template <real T>
trajectory<T>::trajectory(counted_rhs<T> model, view<T> x, time_span interval,
                          const solve_options& settings, const observer<T>& observe,
                          solve_statistics& counts)
    : f(model),
      span(interval),
      options(settings),
      statistics(counts),
      saves(interval, settings, static_cast<bool>(observe)),
      observe_(observe),
      listener_(listener_of(model.model)),
      spare_(model.context(), model.size()),
      callers_(x.data(), x.size(), space_of(model.context())),
      current_(callers_),
      next_(spare_.values()),
      time_(interval.start) {}

template <real T>
void trajectory<T>::accept(double t, index_t steps, stepper<T>& by, bool in_next) {
  if (in_next) std::swap(current_, next_);
  time_ = t;
  statistics.steps += steps;
  if (listener_ == nullptr) return;
  listener_->after_step(current_, t);
  by.forget_slope();
}

template <real T>
void trajectory<T>::save(double t, view<const T> values) {
  saves.pop();
  observe_(snapshot<T>(f.context(), t, values));
}

template <real T>
void trajectory<T>::settle() {
  copy(f.context(), current_, callers_);
  f.context().synchronize();
}

template <real T>
void trajectory<T>::fail(failure cause, const std::string& what, const std::string& remedy) const {
  throw solve_error(cause, time_,
                    text(what, " at t = ", time_, ", where the last good state is. ", remedy));
}

template <real T>
index_t trajectory<T>::count_unresolved(double dt, index_t steps, double drift) {
  f.evaluate(current_, next_, time_);
  return vector_norms<T>::count_unresolved(f.context(), current_, next_.data(), dt, steps, drift);
}

template <real T>
void trajectory<T>::check_resolution(double dt, index_t steps) {
  constexpr double drift = 1e-4;
  if (warned_ || static_cast<double>(steps) * std::numeric_limits<T>::epsilon() < drift) return;
  const index_t stuck = count_unresolved(dt, steps, drift);
  // A few values are always near a turning point.
  warned_ = stuck > f.size() / 100;
  if (!warned_) return;
  const bool single = std::is_same_v<T, float>;
  warn(text(single ? "float" : "double", " cannot resolve steps of ", abs(dt), ": at t = ", time_,
            " rounding distorts the change of ", stuck, " of ", f.size(), " values. Use ",
            single ? "double or " : "", "larger steps"));
}

template <real T>
void trajectory<T>::warn(const std::string& message) const {
  if (options.on_warning) return options.on_warning(message);
  std::fprintf(stderr, "rhodes: warning: %s\n", message.c_str());
}

template class trajectory<float>;
template class trajectory<double>;

}  // namespace rhodes::detail
