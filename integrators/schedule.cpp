#include <rhodes/integrators/schedule.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace rhodes::detail {

save_schedule::save_schedule(time_span span, const solve_options& options, bool has_observer)
    : span_(span), direction_(direction_of(span)), listed_(&options.save_at) {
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

std::vector<step_limits> legs_of(time_span span, const solve_options& options, bool fixed,
                                 int error_order, index_t attempts) {
  constexpr index_t endless = std::numeric_limits<index_t>::max();
  const double direction = direction_of(span);
  step_limits leg{.start = span.start,
                  .direction = direction,
                  .fixed = fixed ? abs(options.dt.value_or(0)) : 0,
                  .min_step = options.min_step,
                  .max_step = options.max_step.value_or(infinity),
                  .max_attempts = fixed ? endless : attempts + min(options.max_steps, endless / 2),
                  .exponent = pi_controller::exponent_for(error_order)};
  std::vector<step_limits> legs;
  const auto end_at = [&](double end) {
    leg.end = end;
    leg.slack = time_slack(leg.start, end);
    legs.push_back(leg);
  };
  std::vector<double> stops = options.stop_at;
  std::ranges::sort(stops, [=](double a, double b) { return direction * a < direction * b; });
  for (const double stop : stops) {
    if (!leg.reaches(stop, leg.start) || !leg.reaches(span.end, stop)) continue;
    if (stop != leg.start) end_at(std::nextafter(stop, span.start));
    leg.start = std::nextafter(stop, span.end);
  }
  if (leg.start != span.end || legs.empty()) end_at(span.end);
  return legs;
}

grid_place locate(const time_grid& grid, double t) {
  const double steps = (t - grid.origin) / grid.dt;
  const double nearest = std::round(steps);
  const double miss = std::fma(nearest, grid.dt, grid.origin) - t;
  const bool on_grid = abs(miss) <= time_slack(grid.origin, t);
  return {static_cast<index_t>(on_grid ? nearest : std::floor(steps)), on_grid};
}

}  // namespace rhodes::detail
