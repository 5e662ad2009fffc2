// Steps that do not pass over what f does in time. Looking ahead, by bounds on its terms in t,
// finds the next switch and the longest step that resolves those terms. A driver steps up to the
// switch, and goes on from just after it.
#pragma once

#include <rhodes/methods/driver.hpp>
#include <rhodes/methods/member_axis.hpp>
#include <rhodes/methods/range.hpp>

namespace rhodes::detail {

// Times in the next two are multiplied by the direction, so that they always grow.

struct input_query {
  double from = 0;
  double end = 0;  ///< There is nothing to find if it is not after `from`.
  double direction = 1;
  double span = 0;   ///< Of the whole solve, which sets the finest detail that is looked for.
  double fixed = 0;  ///< The size of fixed steps, or 0.
  /// Sites' own switches are too many to locate. A step then holds at most one for each site.
  stl::int64_t is_crowded = 0;
  double origin = 0;  ///< Of fixed steps. It is a plain time.

  [[nodiscard]] RHODES_INLINE input_query for_all_sites() const {
    return {from, end, direction, span, fixed, 0, origin};
  }
};

/// Up to `until` there is no switch, and steps of `step` resolve the inputs. `+=` merges two.
struct input_window {
  double until = infinity;
  double resume = infinity;  ///< Just after the switch, if there is one; else `until`.
  double step = infinity;

  RHODES_INLINE input_window& operator+=(const input_window& other) {
    if (other.until <= until)
      resume = other.until < until ? other.resume : max(resume, other.resume);
    until = min(until, other.until);
    step = min(step, other.step);
    return *this;
  }
};

/// `bound(time)` gives the `coverage` of some terms over a `range` of times.
template <class Bound>
class input_search {
 public:
  RHODES_INLINE input_search(const Bound& bound, const input_query& query)
      : bound_(bound), query_(query) {}

  [[nodiscard]] RHODES_INLINE input_window window() const {
    input_window found;
    for (int turn = 0; turn <= query_.is_crowded; ++turn) {
      const input_window next = first_switch(turn == 0 ? query_.from : found.resume);
      const bool is_brief = next.resume > next.until && next.until - found.until < 2 * query_.fixed;
      if (turn == 0 || !is_brief) found = {next.until, turn == 0 ? next.resume : next.until};
      if (found.resume == found.until || found.resume == query_.end) break;
    }
    return found.until > query_.from ? resolving(found) : found;
  }

 private:
  [[nodiscard]] RHODES_INLINE coverage over(double from, double to) const {
    const double start = query_.direction * from;
    coverage found = bound_(bounds::widened({start, query_.direction * to, start}));
    // Closer to a pole, its tails are plain to the error control.
    const auto near_pole = static_cast<float>(0x1p-20 * query_.span / (to - from));
    found.resolved = ::fminf(found.resolved, ::fmaxf(found.undivided, near_pole));
    return found;
  }
  [[nodiscard]] RHODES_INLINE double resolution(double at) const {
    return max(slack_per_time * abs(at), 0x1p-100 * query_.span);
  }

  // Intervals that are clear grow, and others shrink to just short of where they seem to switch.
  [[nodiscard]] RHODES_INLINE input_window first_switch(double at) const {
    double width = query_.end - at;
    int misses = 0;
    for (int turn = 0; turn < 400; ++turn) {
      const double to = width >= query_.end - at ? query_.end : at + width;
      const float share = over(at, to).unswitched;
      if (share >= 1) {
        width = 4 * (to - at);
        at = to;
        misses = 0;
        if (at == query_.end) break;
      } else if (width <= resolution(at)) {
        return across(at);
      } else {
        constexpr float least = 0x1p-10F;
        const double margin = misses == 0 ? 1 - 0x1p-12 : misses == 1 ? 0.9375 : 0.5;
        width = max((to - at) * margin * ::fmaxf(share, least), resolution(at));
        misses += share >= least ? 1 : 0;
      }
    }
    return at > query_.from ? input_window{at, at} : across(at);
  }

  // Rounding hides where exactly a switch is. Where that zone is wide, as at a tangent, an ordinary
  // step crosses it.
  [[nodiscard]] RHODES_INLINE input_window across(double at) const {
    const double finest = resolution(at);
    double after = at + finest;
    while (after < query_.end && over(after, after + resolution(after)).switches())
      after = at + 2 * (after - at);
    after = min(after, query_.end);
    return {after - at <= 1024 * finest ? at : after, after};
  }

  [[nodiscard]] RHODES_INLINE input_window resolving(input_window found) const {
    const double whole = found.until - query_.from;
    const double finest = 64 * resolution(query_.from);
    double good = 0;
    double bad = whole;
    for (double trial = whole; bad > 1.4 * good;) {
      const float share = over(query_.from, query_.from + trial).resolved;
      (share >= 1 || trial <= finest ? good : bad) = trial;
      if (share >= 1 && share < 1.4F) break;
      trial = good > 0 ? sqrt(good * bad) : bad * ::fmaxf(0.9F * share, 0x1p-6F);
    }
    if (good == whole) return found;
    double at = query_.from + good;
    for (int piece = 0; piece < 256 && at < found.until; ++piece) {
      const float share = over(at, min(at + good, found.until)).resolved;
      if (share < 1 || (share > 4 && at + good < found.until)) break;
      at += good;
    }
    if (at < found.until) found = {at, at};
    found.step = good;
    return found;
  }

  const Bound& bound_;
  input_query query_;
};

template <class Bound>
RHODES_INLINE input_window look_ahead(const input_query& query, const Bound& bound) {
  if (query.end <= query.from) return {};
  return input_search<Bound>(bound, query).window();
}

/// Where one solve or member stands among its inputs.
struct input_clock {
  input_window window{-infinity, -infinity};
  index_t switches = 0;
  stl::int64_t is_crowded = 0;

  /// The parameters may have changed.
  RHODES_INLINE void forget() { window = {-infinity, -infinity}; }

  /// At the end of the window, takes the driver across its switch, and says whether there was one.
  /// f must then be evaluated afresh.
  RHODES_INLINE bool cross_switch(step_driver& driver, const step_limits& interval, index_t sites) {
    if (!is_spent(driver, interval) || window.until == -infinity) return false;
    const bool switched = interval.direction * driver.t < window.resume;
    if (switched)
      driver.t = interval.direction * min(window.resume, interval.direction * interval.end);
    switches += switched ? 1 : 0;
    if (sites > 4096 && switches > 512 && 2 * switches > driver.steps) is_crowded = 1;
    if (interval.fixed != 0) driver.rejoin_grid(interval);
    if (driver.attempts() >= interval.max_attempts && driver.t != interval.end)
      driver.how = ending::too_many_steps;
    forget();
    return switched;
  }

  [[nodiscard]] RHODES_INLINE bool is_spent(const step_driver& driver,
                                            const step_limits& interval) const {
    return interval.direction * driver.t >= window.until;
  }

  /// It looks only so far, so that a site whose next switch is remote costs one bound.
  [[nodiscard]] RHODES_INLINE input_query query(const step_driver& driver,
                                                const step_limits& interval) const {
    const double now = interval.direction * driver.t;
    const double steps = interval.fixed != 0 ? 4096 * interval.fixed : 256 * driver.size;
    const double reach = max(steps, 0x1p-30 * abs(now));
    const double end = interval.direction * interval.end;
    return {now,
            now + 2 * reach < end ? now + reach : end,
            interval.direction,
            abs(interval.last - interval.start),
            interval.fixed,
            is_crowded,
            driver.origin};
  }

  /// Takes the answer to that. Fixed steps stay whole wherever they resolve the inputs.
  RHODES_INLINE void open(input_window found, const step_driver& driver,
                          const step_limits& interval) {
    if (found.until > interval.direction * interval.end)
      found.until = found.resume = interval.direction * interval.end;
    window = found;
    if (interval.fixed == 0) return;
    const double now = interval.direction * driver.t;
    if (found.step < interval.fixed) {
      // Nothing controls the error of a part, so it is well within what would resolve them.
      if (const double end = now + found.step / 4; end < found.until) window = {end, end};
    } else if (found.resume == found.until && found.until != interval.direction * interval.end) {
      const time_grid grid{driver.origin, interval.direction * interval.fixed, interval.end};
      const double whole =
          ::floor((found.until - interval.direction * driver.origin) / interval.fixed);
      const double end = interval.direction * grid.at(static_cast<index_t>(whole));
      if (end > now + interval.slack) window = {end, end};
    }
  }

  /// The part of the interval that the window covers.
  [[nodiscard]] RHODES_INLINE step_limits limit(const step_limits& interval, double now) const {
    step_limits within = interval.up_to(now, interval.direction * window.until);
    within.max_step = min(interval.max_step, window.step);
    return within;
  }
};

/// A state at rest stays so only if no later input moves it. This gives the first later time at
/// which `rests(t)` fails, or NaN. `look(query)` gives a window, and the times that are tried are
/// also at most `stride` apart.
RHODES_ANY_CALLER
template <class Look, class Rests>
RHODES_INLINE double first_unrest(double t, const step_limits& interval, double stride,
                                  const Look& look, const Rests& rests) {
  // Off the round times, at which an input may be on either side of its switch.
  constexpr double offset = 0.382;
  const double last = interval.direction * interval.last;
  double at = interval.direction * t;
  input_window window{at, at};
  const double max_trials = 4096 + (last - at) / stride;
  for (index_t trial = 0; static_cast<double>(trial) < max_trials; ++trial) {
    if (at >= window.until) at = window.resume;
    if (at >= last) return no_number;
    if (at >= window.until)
      window = look(input_query{at, last, interval.direction, abs(interval.last - interval.start)});
    if (window.until <= at) continue;
    const double on_grid = (::floor(at / stride - offset + 1e-6) + 1 + offset) * stride;
    at = min(min(on_grid, at + window.step / 2), min(window.until, last));
    if (!rests(interval.direction * at)) break;
  }
  return interval.direction * at;
}

/// Where terms in t need bounds of their own.
enum input_site_kind { at_no_site = 0, at_sites = 1, at_edges = 2, at_boundaries = 4 };

/// What a family is asked, to look ahead for a batch of members.
template <class T>
struct input_job {
  index_t count = 0;
  member_equations equations{};
  const T* x = nullptr;  ///< For variables that only events change.
  index_t size = 0;      ///< Of a state.
  input_query query{};
  const input_query* queries = nullptr;  ///< In its place, each member's own.
  /// Each member has so many windows, and each of those covers a share of its sites.
  index_t lanes = 1;
  input_window* windows = nullptr;
  bool merges = false;  ///< With what they hold.

  [[nodiscard]] RHODES_FN input_job only(index_t member) const {
    return {1,
            equations.from(member),
            x + member * size,
            size,
            query,
            queries != nullptr ? queries + member : nullptr,
            lanes,
            windows + member * lanes,
            merges};
  }

  /// `at_site(equations, state, site, query)` gives the window of one site.
  template <class Equations, class AtSite>
  RHODES_INLINE void run(index_t item, index_t sites, const AtSite& at_site) const {
    const index_t member = item / lanes;
    const input_query asked = queries != nullptr ? queries[member] : query;
    const Equations& own = equations.of<Equations>(member);
    input_window found = merges ? windows[item] : input_window();
    if (item % lanes == 0) found += own.shared_inputs(asked.for_all_sites());
    if constexpr (Equations::input_sites != at_no_site) {
      for (index_t site = item % lanes; site < sites; site += lanes)
        found += at_site(own, x + member * size, site, asked);
    }
    windows[item] = found;
  }
};

/// Equations from text whose f depends on time. Their `shared_inputs(query)` is the window of the
/// terms that are the same at every site. `input_sites` says where there are others.
template <class Equations>
concept has_inputs = requires { Equations::input_sites; };

}  // namespace rhodes::detail
