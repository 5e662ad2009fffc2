// Finding where an event's function g changes sign within a step. An event takes place where g
// reaches zero, or at the last time before it has passed it, so that the state there is not beyond
// a wall. Where g jumps across zero, it takes place just after the jump.
//
// g may swing much faster than the state. A step that looks suspect is therefore scanned in pieces
// that a cubic describes, and is cut short where the scan stops.
#pragma once

#include <rhodes/methods/range.hpp>
#include <rhodes/methods/watch.hpp>

namespace rhodes::detail {

/// Where in a step g is also looked at, on the straight line between the step's ends.
inline constexpr double chord_fraction = 0.382;

/// Whether a g with these bounds over an interval may cross zero between its samples.
RHODES_INLINE bool may_hide_crossing(const range& g) {
  return g.holds_zero() && (g.cover.switches() || g.cover.resolved < 1 || g.cover.undivided < 1);
}

/// The first wanted crossings of one step.
struct crossings {
  static constexpr int most = 2;

  double times[most] = {no_number, no_number};
  double clear_until = no_number;  ///< The scan stopped here; NaN if it reached the step's end.
  double rounding = 0;             ///< What a few last places of the state and the time do to g.
  int sides[most] = {};            ///< That g leaves.
  int jumps[most] = {};

  [[nodiscard]] RHODES_INLINE int count() const {
    return is_nan(times[0]) ? 0 : is_nan(times[1]) ? 1 : 2;
  }
};

/// Hermite's, on the interval from 0 to 1.
struct cubic {
  RHODES_INLINE cubic(double first, double first_dxdt, double last, double last_dxdt)
      : c{first, first_dxdt, 3 * (last - first) - 2 * first_dxdt - last_dxdt,
          2 * (first - last) + first_dxdt + last_dxdt} {}

  RHODES_INLINE double operator()(double s) const {
    return c[0] + s * (c[1] + s * (c[2] + s * c[3]));
  }
  /// Where it turns, in order. Either may be NaN or outside the interval.
  [[nodiscard]] RHODES_INLINE vec<double, 2> turns() const {
    const double root = sqrt(c[2] * c[2] - 3 * c[3] * c[1]);
    const double sum = -(c[2] + (c[2] < 0 ? -root : root));
    return {::fmin(sum / (3 * c[3]), c[1] / sum), ::fmax(sum / (3 * c[3]), c[1] / sum)};
  }

  double c[4];  // NOLINT(modernize-use-default-member-init)
};

/// One step of one g.
struct watched_step {
  watch before;
  watch after;
  time_grid step;
  trigger how;

  [[nodiscard]] RHODES_FN bool has_length() const {
    return before.side != 0 && !coincide(step.origin, step.end);
  }

  /// Whether `scan` may find something, if it `has_length`. `on_chord` is g at `chord_fraction`.
  [[nodiscard]] RHODES_FN bool is_suspect(double on_chord) const {
    const bool ends_differ = before.is_left_for(after.value);
    if (ends_differ && wants(before.side)) return true;
    const double first = before.side * before.value;
    const double last = before.side * after.value;
    const double first_rise = before.side * before.rate * abs(step.dt);
    const double last_rise = before.side * after.rate * abs(step.dt);
    const double size = max(abs(first), abs(last));
    const double on_line = first + chord_fraction * (last - first);
    const bool is_wild =
        max(abs(first_rise), abs(last_rise)) > 3 * size ||
        abs(before.side * on_chord - on_line) > 0.2 * (ends_differ ? size : on_line);
    // The control points of its cubic, moved outwards for a margin.
    const double early = first + first_rise / 2;
    const double late = last - last_rise / 2;
    return is_wild || (ends_differ ? early < 0 && late > 0 : early < 0 || late < 0);
  }

  /// Finds up to `wanted` crossings. On the dense output, `g(t, jitter)` is the function with the
  /// time and the state moved by that share, and `g.may_hide(from, to)` is `may_hide_crossing`. A
  /// comparison that becomes true at the very end of the solve is left for the next one's start.
  template <real T, class Function>
  RHODES_FN crossings scan(const Function& g, int wanted, double last) {
    crossings found;
    watch at = before;
    at.time = step.origin;
    double width = step.dt;
    double noise = 0;
    for (int tries = 0; at.time != step.end; ++tries) {
      const time_grid part =
          one_step(at.time, abs(width) < abs(step.end - at.time) ? at.time + width : step.end);
      const piece seen = sample<T>(g, part, at.value);
      if (tries == 0) noise = rounding_of<T>(g, part);
      const bool is_rough = seen.excess > noise || g.may_hide(part.origin, part.end);
      if (is_rough && !coincide(part.origin, part.end) &&
          abs(part.dt) > time_slack(step.origin, step.end)) {
        width = part.dt / 2;
        continue;
      }
      if (!follow(g, seen, is_rough, wanted, at, found)) break;
      width = 2 * part.dt;
      if (tries < max_tries || at.time == step.end) continue;
      found.clear_until = at.time;
      break;
    }
    found.rounding = 4 * rate_probe<T> * noise;
    const int latest = found.count() - 1;
    if (latest >= 0 && how.kind == trigger::form::comparison && !how.stops &&
        coincide(found.times[latest], last)) {
      found.times[latest] = no_number;
      after.side = -1;
    }
    return found;
  }

  /// The watch at time `cut`, where the step is cut short and g is `g`.
  [[nodiscard]] RHODES_FN watch cut_at(double cut, double g, const crossings& found) const {
    for (int k = 0; k < found.count(); ++k) {
      const int side = found.sides[k];
      if (coincide(found.times[k], cut)) {
        if (found.jumps[k] != 0) return {cut, g, 0, -1, -side};
        return {cut, g, 0, 2 * abs(g), how.kind == trigger::form::comparison ? 1 : side};
      }
      // So near a crossing, rounding may put g on either side.
      if (const double ahead = (found.times[k] - cut) / step.dt; abs(ahead) < 1e-4)
        return {cut, g, 0, -1, ahead > 0 ? side : -side};
    }
    return before.after(one_step(step.origin, cut), g, 0);
  }

  [[nodiscard]] RHODES_FN approach approach_to(double t, const crossings& found) const {
    const double swing = abs(before.value) + abs(before.rate * (t - step.origin));
    return {swing, max(swing, abs(after.value)), abs(step.dt), swing <= found.rounding ? 1 : 0};
  }

 private:
  static constexpr int max_tries = 512;

  /// g is monotone between these points, the last of which ends the piece.
  struct piece {
    double times[3];
    double values[3];
    double excess;  ///< By how much its cubic is too far from g.
  };

  [[nodiscard]] RHODES_FN bool wants(int leaving) const {
    return static_cast<int>(how.direction) != leaving;
  }

  template <real T, class Function>
  RHODES_FN piece sample(const Function& g, const time_grid& part, double first) const {
    constexpr double probe = rate_probe<T>;
    // The inner two are unevenly spaced, so that no period matches all.
    double at[7] = {probe, 0.3455, 0.7137, 1 - probe, 1};
    double v[7];
    cubic fit(0, 0, 0, 0);
    RHODES_ROLLED
    for (int k = 0; k < 7; ++k) {
      if (k == 5) {
        fit = {first, (v[0] - first) / probe, v[4], (v[4] - v[3]) / probe};
        for (int j = 0; j < 2; ++j) at[5 + j] = fit.turns()[j];
      }
      if (k >= 5 && (at[k] <= 2 * probe || at[k] >= 1 - 2 * probe)) at[k] = no_number;
      if (k == 4 && part.end == step.end)
        v[k] = after.value;
      else
        v[k] = is_nan(at[k]) ? no_number : g(k == 4 ? part.end : part.at(0, at[k]), 0);
    }
    const double size = max(max(abs(first), abs(v[4])), max(abs(v[1]), abs(v[2])));
    // Near a turn, the cubic must also be right about the side of zero.
    const double allowed = ::fmin(0.02 * size, 0.25 * ::fmin(abs(v[5]), abs(v[6])));
    return {{is_nan(at[5]) ? no_number : part.at(0, at[5]),
             is_nan(at[6]) ? no_number : part.at(0, at[6]), part.end},
            {v[5], v[6], v[4]},
            max(abs(fit(at[1]) - v[1]), abs(fit(at[2]) - v[2])) - allowed};
  }

  // What the rates of a cubic make of the rounding of g.
  template <real T, class Function>
  RHODES_FN static double rounding_of(const Function& g, const time_grid& part) {
    double v[3];
    RHODES_ROLLED
    for (int k = 0; k < 3; ++k)
      v[k] = g(part.at(0, chord_fraction), (k == 2 ? -1 : k) * 4 * epsilon<T> / rate_probe<T>);
    return max(abs(v[1] - v[0]), abs(v[2] - v[0]));
  }

  // Moves `at` through a piece, and says whether the scan goes on.
  template <class Function>
  RHODES_FN bool follow(const Function& g, const piece& seen, bool is_rough, int wanted, watch& at,
                        crossings& found) const {
    RHODES_ROLLED
    for (int k = 0; k < 3; ++k) {
      const double value = seen.values[k];
      const double t = seen.times[k];
      if (is_nan(t)) continue;
      const bool crosses = at.is_left_for(value) && abs(value) > at.residual;
      if (crosses && wants(at.side)) {
        const int count = found.count();
        bool jumps = is_rough;
        const double time = bisect(g, at, t, value == 0, jumps);
        if (count == wanted) {
          found.clear_until = found.times[count - 1] + (time - found.times[count - 1]) / 2;
          return false;
        }
        found.times[count] = time;
        found.sides[count] = at.side;
        found.jumps[count] = jumps ? 1 : 0;
        if (wanted == 1) return false;
      }
      at = {t, value, 0, abs(value) > at.residual ? -1 : at.residual, crosses ? -at.side : at.side};
    }
    return true;
  }

  // A g that starts at zero has its event where it leaves zero, and any other where it arrives.
  // `jumps` is cleared unless g does so there.
  template <class Function>
  RHODES_FN static double bisect(const Function& g, const watch& from, double far, bool far_is_zero,
                                 bool& jumps) {
    double near = from.time;
    for (int turn = 0; turn < 80; ++turn) {
      const double middle = near + (far - near) / 2;
      if (middle == near || middle == far) break;
      const double height = from.side * g(middle, 0);
      const bool is_past = height < 0 || (height == 0 && from.value != 0);
      (is_past ? far : near) = middle;
      if (is_past) far_is_zero = height == 0;
    }
    double around[4] = {};
    RHODES_ROLLED
    for (int k = 0; jumps && k < 4; ++k)
      around[k] = g((k % 2 == 0 ? near : far) + (k < 2 ? 0 : k == 2 ? -8 : 8) * (far - near), 0);
    jumps = jumps && abs(around[1] - around[0]) > abs(around[3] - around[2]) / 2;
    return far_is_zero || jumps ? far : near;
  }
};

}  // namespace rhodes::detail
