#include <rhodes/integrators/checks/resolution.hpp>

#include <rhodes/core/device/tiles.hpp>
#include <rhodes/integrators/vectors/segments.hpp>
#include <rhodes/methods/step_control.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

/// A field is unresolved if it loses this share of its change.
constexpr double max_lost = 0.01;
/// It is at rest if it has less than this share of its size left to go.
constexpr double rest_distance = 2e-4;
constexpr double max_steps_away = 64;

template <class T>
struct rounded_steps {
  segments all;
  const T* x;
  const T* dxdt;
  const stepped_to* taken;
  bool is_fixed;

  [[nodiscard]] RHODES_INLINE const stepped_to& of(index_t i) const {
    return taken[i / all.size()];
  }
  [[nodiscard]] RHODES_INLINE T increment(const stepped_to& own, index_t i) const {
    return static_cast<T>(own.dt * dxdt[i]);
  }
  [[nodiscard]] RHODES_INLINE T kept(const stepped_to& own, index_t i) const {
    return (x[i] + increment(own, i)) - x[i];
  }

  /// What each step loses of value i, if that adds up. Each changes the increment by `bend`. No
  /// branch holds a load, so that the CPU takes it in vectors.
  [[nodiscard]] RHODES_INLINE double loss(const stepped_to& own, index_t i, double bend) const {
    const double lost = abs(kept(own, i) - increment(own, i));
    const double last_place = epsilon<T> * abs(x[i]);
    const auto steps = static_cast<double>(own.steps);
    // Rounding keeps its sign until the increment has changed by half a place.
    const double alike = bend * steps > last_place / 2 ? last_place / 2 / bend : steps;
    const double in_all = lost * steps;
    const double in_a_row = lost * alike;
    const double visible = visible_drift * abs(x[i]);
    const bool loses_all = is_fixed && alike == steps && in_all > 16 * last_place;
    // Steps of changing size round both ways, unless they change nothing.
    const bool is_still = kept(own, i) == 0;
    return (is_fixed || is_still) && (loses_all || in_a_row > visible) ? lost : 0;
  }
};

template <class T>
struct summing_losses {
  rounded_steps<T> steps;
  const T* nearby;  ///< f so many steps away.
  double steps_away;
  const double* noises;

  RHODES_FN vec<double, 2> operator()(index_t segment, index_t i) const {
    const stepped_to own = steps.taken[segment / steps.all.fields.count];
    const double wiener_size = noises[segment % steps.all.fields.count] * sqrt(abs(own.dt));
    const bool is_dithered = 4 * wiener_size > epsilon<T> * abs(steps.x[i]);
    const double lost = steps.loss(own, i, abs(own.dt / steps_away * (nearby[i] - steps.dxdt[i])));
    return {is_dithered ? 0 : lost, abs(steps.increment(own, i))};
  }
};

struct marking_losses {
  const vec<double, 2>* sums;
  int* marks;
  index_t* count;

  RHODES_FN void operator()(index_t k) const {
    marks[k] = sums[k][0] > max_lost * sums[k][1] ? 1 : 0;
    if (marks[k] != 0) *count = 1;
  }
};

// Only by what the steps keep: the rest would be noise, which a stiff f magnifies.
template <class T>
struct moving_on {
  rounded_steps<T> steps;
  double steps_away;
  T* moved;

  RHODES_FN void operator()(index_t member, index_t place) const {
    const index_t i = member * steps.all.size() + place;
    moved[i] = steps.x[i] + static_cast<T>(steps_away) * steps.kept(steps.taken[member], i);
  }
};

// Moves the marked fields as far as a rest may be, the way that f points around each value. On a
// grid, f itself is mostly rounding there. Elsewhere values that pull against each other go their
// own ways.
template <class T>
struct nudging {
  rounded_steps<T> steps;
  const int* marks;
  bool is_grid;
  T* nudged;

  RHODES_FN void operator()(index_t i) const {
    constexpr index_t reach = 8;
    const index_t segment = steps.all.of(i);
    const index_t first = steps.all.first(segment);
    double pull = 0;
    double size = 0;
    for (index_t j = max(first, i - reach); j < min(first + steps.all.length(segment), i + reach);
         ++j) {
      pull += steps.of(i).dt * steps.dxdt[j];
      size += abs(steps.of(i).dt * steps.dxdt[j]);
    }
    if (!is_grid && abs(pull) < size / 2) pull = steps.of(i).dt * steps.dxdt[i];
    const double sign = marks[segment] == 0 || pull == 0 ? 0 : pull > 0 ? 1 : -1;
    nudged[i] = steps.x[i] + static_cast<T>(sign * rest_distance * abs(steps.x[i]));
  }
};

template <class T>
struct summing_pull {
  rounded_steps<T> steps;
  const T* nudged;
  const T* found;

  RHODES_FN double operator()(index_t /*segment*/, index_t i) const {
    return steps.of(i).dt * (nudged[i] - steps.x[i]) * found[i];
  }
};

// A field is at rest if f pulls it back from there.
struct clearing_rests {
  const double* pulls;
  int* marks;

  RHODES_FN void operator()(index_t k) const {
    if (pulls[k] <= 0) marks[k] = 0;
  }
};

template <class T>
struct summing_response {
  rounded_steps<T> steps;
  const T* nudged;
  const T* found;

  RHODES_FN vec<double, 2> operator()(index_t /*member*/, index_t i) const {
    const double nudge = nudged[i] - steps.x[i];
    const double response = found[i] - steps.dxdt[i];
    return {nudge * nudge, response * response};
  }
};

// The pull may come through another field, as a position's does through its speed.
template <class T>
struct responding {
  rounded_steps<T> steps;
  const T* nudged;
  const T* found;
  const vec<double, 2>* sizes;
  T* moved;

  RHODES_FN void operator()(index_t i) const {
    const vec<double, 2> size = sizes[i / steps.all.size()];
    const double elapsed = steps.of(i).dt * static_cast<double>(steps.of(i).steps);
    const double time = ::copysign(::fmin(abs(elapsed), 100 * sqrt(size[0] / size[1])), elapsed);
    moved[i] = nudged[i] + static_cast<T>(time * (found[i] - steps.dxdt[i]));
  }
};

struct field_extent {
  double low = infinity;
  double high = -infinity;
  double drift = 0;

  RHODES_INLINE field_extent& operator+=(const field_extent& other) {
    return *this = {min(low, other.low), max(high, other.high), drift + other.drift};
  }
};

template <class T>
struct measuring_extent {
  rounded_steps<T> steps;

  RHODES_FN field_extent operator()(index_t /*segment*/, index_t i) const {
    return {steps.x[i], steps.x[i], steps.of(i).dt * steps.dxdt[i]};
  }
};

// Diffusion pulls back any rough nudge, and what it has left to do is mostly to flatten the field.
template <class T>
struct flattening {
  rounded_steps<T> steps;
  const field_extent* extents;
  const int* marks;
  T* nudged;

  RHODES_FN void operator()(index_t i) const {
    const index_t segment = steps.all.of(i);
    const double low = extents[segment].low;
    const double high = extents[segment].high;
    const double share =
        marks[segment] != 0 && high > low ? rest_distance * max(-low, high) / (high - low) : 0;
    nudged[i] = static_cast<T>(steps.x[i] +
                               share * ((extents[segment].drift > 0 ? high : low) - steps.x[i]));
  }
};

// The pull has weakened on the way, and has not turned.
struct marking_unspent {
  const double* before;
  const double* after;
  int* marks;

  RHODES_FN void operator()(index_t k) const {
    if (after[k] > 0 && after[k] < before[k]) marks[k] = 1;
  }
};

struct marking_members {
  const int* marks;
  int fields;
  int* of_members;
  index_t* count;

  RHODES_FN void operator()(index_t member) const {
    of_members[member] = 0;
    for (int k = 0; k < fields; ++k) of_members[member] |= marks[member * fields + k];
    if (of_members[member] != 0) *count = 1;
  }
};

}  // namespace

template <real T>
buffer<int> find_unresolved(const context& ctx, const resolution_problem<T>& problem) {
  const segments all{problem.members, problem.fields};
  const buffer<T> dxdt(ctx, all.values());
  const rounded_steps<T> steps{all, problem.x, dxdt.data(), problem.taken, problem.is_fixed};
  std::vector<double> of_fields = problem.noises;
  of_fields.resize(all.fields.count);
  const buffer<double> noises(ctx, of_fields);
  const buffer<vec<double, 2>> sums(ctx, all.count());
  const buffer<int> marks(ctx, all.count());
  const buffer<index_t> count(ctx, 1);
  const auto marks_any = [&](index_t items, const auto& marking) {
    clear_bytes(ctx, count.data(), sizeof(index_t));
    ctx.for_each(items, marking);
    return ctx.to_host(count.values()).front() > 0;
  };
  const double away = std::clamp(problem.steps_away, -max_steps_away, max_steps_away);
  const auto loses = [&](const T* nearby) {
    sum_segments(ctx, all, summing_losses<T>{steps, nearby, away, noises.data()}, sums.data());
    return marks_any(all.count(), marking_losses{sums.data(), marks.data(), count.data()});
  };
  problem.evaluate(problem.x, 0, false, dxdt.data());
  if (!loses(dxdt.data())) return {};

  const buffer<T> moved(ctx, all.values());
  const buffer<T> found(ctx, all.values());
  for_each_in_rows(ctx, all.members, all.size(), moving_on<T>{steps, away, moved.data()});
  problem.evaluate(moved.data(), away, false, found.data());
  if (!loses(found.data())) return {};

  const buffer<T> nudged(ctx, all.values());
  const buffer<double> pulls(ctx, all.count());
  const auto find_pulls = [&](const T* at, double* into) {
    problem.evaluate(at, 0, true, found.data());
    sum_segments(ctx, all, summing_pull<T>{steps, nudged.data(), found.data()}, into);
  };
  const buffer<double> flat_pulls(ctx, problem.is_grid ? 2 * all.count() : 0);
  if (problem.is_grid) {
    const buffer<field_extent> extents(ctx, all.count());
    sum_segments(ctx, all, measuring_extent<T>{steps}, extents.data());
    ctx.for_each(all.values(), flattening<T>{steps, extents.data(), marks.data(), nudged.data()});
    find_pulls(problem.x, flat_pulls.data());
    find_pulls(nudged.data(), flat_pulls.data() + all.count());
  }
  const auto clear_rests = [&](const T* at) {
    find_pulls(at, pulls.data());
    ctx.for_each(all.count(), clearing_rests{pulls.data(), marks.data()});
  };
  ctx.for_each(all.values(), nudging<T>{steps, marks.data(), problem.is_grid, nudged.data()});
  clear_rests(nudged.data());
  sum_segments(ctx, whole_members(all.members, all.size()),
               summing_response<T>{steps, nudged.data(), found.data()}, sums.data());
  ctx.for_each(all.values(),
               responding<T>{steps, nudged.data(), found.data(), sums.data(), moved.data()});
  clear_rests(moved.data());
  if (problem.is_grid)
    ctx.for_each(all.count(),
                 marking_unspent{flat_pulls.data(), flat_pulls.data() + all.count(), marks.data()});
  buffer<int> of_members(ctx, all.members);
  if (!marks_any(all.members,
                 marking_members{marks.data(), all.fields.count, of_members.data(), count.data()}))
    return {};
  return of_members;
}

template buffer<int> find_unresolved(const context&, const resolution_problem<float>&);
template buffer<int> find_unresolved(const context&, const resolution_problem<double>&);

}  // namespace rhodes::detail
