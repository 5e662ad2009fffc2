#include <rhodes/integrators/drivers/schedule.hpp>

#include <rhodes/integrators/checkpoint/checkpointer.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace rhodes::detail {

save_schedule::save_schedule(time_span span, const solve_options& options, bool has_observer)
    : span_(span), direction_(direction_of(span)), listed_(&options.save_at) {
  require(!options.save_every || listed_->empty(), "give save_every or save_at, not both");
  const double slack = time_slack(span.start, span.end);
  count_ = std::ssize(*listed_);
  if (options.save_every || (listed_->empty() && has_observer)) {
    const double every = options.save_every.value_or(std::numeric_limits<double>::max());
    require(every > 0 && is_finite(every), "save_every must be positive, not ", every);
    require(every > 4 * slack, "save_every = ", every, " is too small to tell times apart");
    plan_grid(every, earlier_ends(span, options));
  }
  for (std::size_t i = 0; i < listed_->size(); ++i) {
    const double t = (*listed_)[i];
    require(direction_ * (t - span.start) >= -slack && direction_ * (span.end - t) >= -slack,
            "the save time ", t, " is outside the interval from ", span.start, " to ", span.end);
    require(i == 0 || direction_ * (t - (*listed_)[i - 1]) > 0, "the save time ", t,
            " is out of order: list the times as they are reached, each once");
  }
  seek(0);
}

void save_schedule::plan_grid(double every, const std::vector<double>& earlier_ends) {
  grid_ = {span_.start, direction_ * every, span_.end};
  const grid_place end = locate(grid_, span_.end);
  const bool is_shared = end.on_grid && (end.whole_steps > 0 || span_.end == span_.start);
  for (const double t : earlier_ends) {
    const grid_place place = locate(grid_, t);
    if (!place.on_grid) extra_.emplace_back(place.whole_steps + 1 + std::ssize(extra_), t);
  }
  count_ = end.whole_steps + (is_shared ? 1 : 2) + std::ssize(extra_);
}

double save_schedule::time_of(index_t save) const {
  if (!saves_end()) return one_step(span_.start, span_.end).clamp((*listed_)[save]);
  if (save == count_ - 1) return span_.end;
  index_t on_grid = save;
  for (const auto& [number, t] : extra_) {
    if (number == save) return t;
    if (number < save) --on_grid;
  }
  return grid_.at(on_grid);
}

std::optional<double> save_schedule::due_by(double t) const {
  return next_ && direction_ * (t - *next_) >= 0 ? next_ : std::nullopt;
}

void save_schedule::seek(index_t made) {
  made_ = made;
  next_ = made >= 0 && made < count_ ? std::optional(time_of(made)) : std::nullopt;
}

void save_schedule::skip_past(double now, std::optional<double> last) {
  const auto is_past = [&](index_t save) {
    const double t = time_of(save);
    const double slack = time_slack(span_.start, t);
    // Listed times may lie closer together than that.
    return direction_ * (now - t) > slack ||
           (last && direction_ * (t - *last) <= (saves_end() ? slack : 0));
  };
  index_t first = 0;
  for (index_t end = count_; first < end;) {
    const index_t middle = first + (end - first) / 2;
    if (is_past(middle))
      first = middle + 1;
    else
      end = middle;
  }
  seek(first);
}

std::vector<step_limits> intervals_of(time_span span, const solve_options& options, bool fixed,
                                      int error_order, index_t attempts) {
  constexpr index_t endless = std::numeric_limits<index_t>::max();
  const double direction = direction_of(span);
  step_limits interval{
      .start = span.start,
      .last = span.end,
      .direction = direction,
      .fixed = fixed ? abs(options.dt.value_or(0)) : 0,
      .min_step = options.min_step,
      .max_step = options.max_step.value_or(infinity),
      .max_attempts = fixed ? endless : attempts + min(options.max_steps, endless / 2),
      .exponent = pi_controller::exponent_for(error_order)};
  std::vector<step_limits> intervals;
  const auto end_at = [&](double end) {
    interval.end = end;
    interval.slack = time_slack(interval.start, end);
    intervals.push_back(interval);
  };
  std::vector<double> stops = options.stop_at;
  std::ranges::sort(stops, [=](double a, double b) { return direction * a < direction * b; });
  for (const double stop : stops) {
    if (!interval.reaches(stop, interval.start) || !interval.reaches(span.end, stop)) continue;
    if (stop != interval.start) end_at(std::nextafter(stop, span.start));
    interval.start = std::nextafter(stop, span.end);
  }
  if (interval.start != span.end || intervals.empty()) end_at(span.end);
  return intervals;
}

void skip_to_interval(std::vector<step_limits>& intervals, double start) {
  const auto found = std::ranges::find(intervals, start, &step_limits::start);
  require(found != intervals.end(), "the checkpoint belongs to a run with other times to stop at");
  intervals.erase(intervals.begin(), found);
}

void fit_to_interval(step_driver& driver, const step_limits& interval, bool had_ended) {
  if (driver.how != ending::reached) return;
  if (interval.reaches(driver.t, interval.end))
    driver.t = interval.end;
  else if (interval.fixed != 0 && had_ended && !locate(grid_of(driver, interval), driver.t).on_grid)
    driver.restart(driver.t);
}

grid_place locate(const time_grid& grid, double t) {
  const double steps = (t - grid.origin) / grid.dt;
  const double nearest = std::round(steps);
  const double miss = std::fma(nearest, grid.dt, grid.origin) - t;
  const bool on_grid = abs(miss) <= time_slack(grid.origin, t);
  return {static_cast<index_t>(on_grid ? nearest : std::floor(steps)), on_grid};
}

std::optional<step_run> next_fixed_steps(step_driver driver, const step_limits& interval,
                                         double target, bool is_exact) {
  if (interval.reaches(driver.t, target) || driver.t == interval.end) return {};
  const time_grid grid = grid_of(driver, interval);
  const index_t taken = driver.steps - driver.origin_step;
  if (is_exact ? driver.t == grid.at(taken) : locate(grid, driver.t).on_grid) {
    const index_t whole =
        locate(grid, interval.reaches(target, interval.end) ? interval.end : target).whole_steps;
    if (whole > taken) return step_run{grid, taken, whole - taken};
  }
  const time_grid part = driver.propose(interval);
  return interval.reaches(target, part.end) ? std::optional(step_run{part}) : std::nullopt;
}

void pass_fixed_steps(step_driver& driver, const step_limits& interval, const step_run& steps) {
  const grid_place end = locate(steps.grid, steps.grid.end);
  const index_t reached = steps.first + steps.count;
  driver.t = end.on_grid && end.whole_steps == reached ? steps.grid.end : steps.grid.at(reached);
  driver.steps += steps.count;
  if (!is_whole(steps, interval)) driver.rejoin_grid(interval);
}

}  // namespace rhodes::detail
