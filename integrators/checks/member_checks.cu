#include <rhodes/integrators/checks/member_checks.hpp>

#include <rhodes/core/device/tiles.hpp>
#include <rhodes/integrators/checks/resolution.hpp>
#include <rhodes/integrators/checks/stability.hpp>
#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/integrators/drivers/tolerances.hpp>
#include <rhodes/integrators/vectors/segments.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/methods/stability_region.hpp>

namespace rhodes::detail {
namespace {

struct listing_steps {
  const member_state* states;
  double start;
  double fixed;
  stepped_to* taken;

  RHODES_FN void operator()(index_t member) const {
    const step_driver& driver = states[member].driver;
    const double mean = (driver.t - start) / static_cast<double>(max<index_t>(driver.steps, 1));
    taken[member] = {driver.t, fixed != 0 ? ::copysign(fixed, mean) : mean,
                     is_failure(driver.how) ? 0 : driver.steps};
  }
};

struct listing_times {
  const stepped_to* taken;
  double steps_away;
  double start;
  step_run* times;

  RHODES_FN void operator()(index_t member) const {
    const stepped_to own = taken[member];
    const double t = one_step(start, own.time).clamp(own.time + steps_away * own.dt);
    times[member] = {one_step(t, t)};
  }
};

struct ending_marked {
  const int* marks;
  member_state* states;

  RHODES_FN void operator()(index_t member) const {
    if (marks[member] != 0) states[member].driver.how = ending::unresolved;
  }
};

/// f of a batch at or near each member's own time.
template <real T>
class batch_function {
 public:
  batch_function(const checked_batch<T>& batch, double start)
      : batch_(batch),
        context_(batch.model.context()),
        start_(start),
        taken_(context_, batch.run.count),
        times_(context_, batch.run.count) {
    context_.for_each(batch.run.count, listing_steps{batch.run.states, start,
                                                     batch.run.interval.fixed, taken_.data()});
  }

  [[nodiscard]] const stepped_to* taken() const { return taken_.data(); }

  void operator()(const T* x, double steps_away, bool at_rest, T* out) const {
    const member_run<T>& run = batch_.run;
    if (batch_.driver != nullptr && batch_.driver->evaluate_with_past(run, x, at_rest, out)) return;
    context_.for_each(run.count, listing_times{taken_.data(), steps_away, start_, times_.data()});
    stage<T> work = evaluation_stage(x, out, {{times_.data(), sizeof(step_run)}, 0, 0});
    work.members = {run.count, run.size, run.equations};
    kernels_of(batch_.model).run_stage(work);
  }

 private:
  checked_batch<T> batch_;
  context context_;
  double start_;
  buffer<stepped_to> taken_;
  buffer<step_run> times_;
};

/// Of the last three vectors a, b and c of a member's power iteration.
struct turn_sums {
  vec<double, 6> products{};
  double length = 0;  ///< The largest magnitude in c.
  double size = 0;    ///< That in the state.

  RHODES_INLINE turn_sums& operator+=(const turn_sums& other) {
    products += other.products;
    length = max(length, other.length);
    size = max(size, other.size);
    return *this;
  }
};

/// `older` and `newer` have a largest magnitude of 1, and J `older` = `gain` `newer`.
struct member_turn {
  double gain = 0;
  double nudge = 0;
};

template <class T>
struct iteration_vectors {
  index_t size;
  const T* x;
  const T* dxdt;
  T* older;
  T* newer;
  T* nudged;
  const T* found;
  const turn_sums* sums;
  member_turn* turns;

  /// J `newer`, or at first f itself.
  template <bool IsFirst>
  [[nodiscard]] RHODES_INLINE double newest(index_t member, index_t i) const {
    return IsFirst ? dxdt[i] : (found[i] - dxdt[i]) / turns[member].nudge;
  }
};

template <class T, bool IsFirst>
struct summing_turn : iteration_vectors<T> {
  RHODES_FN turn_sums operator()(index_t member, index_t i) const {
    const double newest = this->template newest<IsFirst>(member, i);
    if (IsFirst) return {{}, abs(newest), abs(this->x[i])};
    const double a = this->older[i];
    const double b = this->turns[member].gain * this->newer[i];
    const double c = this->turns[member].gain * newest;
    return {{a * a, a * b, b * b, a * c, b * c, c * c}, abs(newest), abs(this->x[i])};
  }
};

template <class T, bool IsFirst>
struct turning : iteration_vectors<T> {
  double share;

  [[nodiscard]] RHODES_INLINE double nudge(index_t member) const {
    return share * (this->sums[member].size > 0 ? this->sums[member].size : 1);
  }
  RHODES_FN void operator()(index_t member, index_t place) const {
    const index_t i = member * this->size + place;
    const double length = this->sums[member].length;
    const double scaled = this->template newest<IsFirst>(member, i) / length;
    const double next = length > 0 && is_finite(length) ? scaled : 0;
    this->older[i] = IsFirst ? 0 : this->newer[i];
    this->newer[i] = static_cast<T>(next);
    this->nudged[i] = static_cast<T>(this->x[i] + nudge(member) * next);
  }
};

template <class T>
struct noting_turn : turning<T, false> {
  RHODES_FN void operator()(index_t member) const {
    this->turns[member] = {.gain = this->sums[member].length, .nudge = this->nudge(member)};
  }
};

/// The mode that makes up f, the fastest, and that with a larger nudge.
using member_modes = vec<mode_estimate, 3>;

template <class T>
struct summing_curvature {
  const T* at_state;
  const T* at_half;
  const T* at_zero;

  RHODES_FN turn_sums operator()(index_t /*member*/, index_t i) const {
    return {{}, abs(at_state[i] - 2 * at_half[i] + at_zero[i]), abs(at_state[i] - at_zero[i])};
  }
};

struct estimating {
  const turn_sums* sums;
  member_modes* modes;
  int which;

  RHODES_FN void operator()(index_t member) const {
    const vec<double, 6>& p = sums[member].products;
    modes[member][which] = mode_estimate::from_products(p[0], p[1], p[2], p[3], p[4], p[5]);
  }
};

template <class T>
struct judging_members {
  using rule_type = stability_rule<T, excess_in_kernel>;

  rule_type rule;
  const member_modes* modes;
  member_state* states;
  const turn_sums* curvatures;  ///< If there are none, it only looks at the first mode.
  bool is_own_state;
  index_t* needs_more;
  const turn_sums* results;  ///< The sizes of f and of the state, if that is a result.

  RHODES_FN void operator()(index_t member) const {
    step_driver& driver = states[member].driver;
    const member_modes& own = modes[member];
    if (is_failure(driver.how) || !rule.is_doubtful(own[0].rate, driver.steps)) return;
    if (curvatures == nullptr || rule.may_hold_state(own[0])) *needs_more = 1;
    if (curvatures == nullptr) return;
    const bool is_linear =
        is_own_state && rule_type::is_linear(curvatures[member].length, curvatures[member].size);
    const bool has_grown = is_linear && rule_type::agree(own[1], own[0], 0.2) &&
                           rule.has_doubled(own[0], driver.steps);
    const bool is_undamped =
        results != nullptr && rule.may_hold_state(own[0]) &&
        is_left_undamped(rule, own[0].rate,
                         results[member].length / own[0].rate / results[member].size, driver.steps);
    // A jump in f looks like a fast mode, but its rate depends on the nudge.
    if (rule_type::agree(own[1], own[2], 0.2) &&
        (has_grown || is_undamped || rule.is_past_limit(own[1])))
      driver.how = ending::unstable;
  }
};

template <class T>
struct removing_mode {
  judging_members<T> judge;
  iteration_vectors<T> vectors;
  T* moved;

  RHODES_FN void operator()(index_t i) const {
    const mode_estimate& mode = judge.modes[i / vectors.size][0];
    moved[i] = vectors.x[i] -
               static_cast<T>(judge.rule.may_hold_state(mode) ? vectors.dxdt[i] / mode.real : 0);
  }
};

/// Judges the members at the states `x`. It may give others, to be judged too.
template <real T>
buffer<T> judge_members(const checked_batch<T>& batch, const method_spec& method, const T* x) {
  const context& ctx = batch.model.context();
  const member_run<T>& run = batch.run;
  const index_t values = run.count * run.size;
  const batch_function<T> f(batch, run.interval.start);
  const buffer<T> room(ctx, 5 * values);
  const buffer<turn_sums> sums(ctx, run.count);
  const buffer<member_turn> turns(ctx, run.count);
  const buffer<member_modes> modes(ctx, run.count);
  T* const dxdt = room.data();
  T* const found = dxdt + values;
  const iteration_vectors<T> vectors{
      run.size,           x,     dxdt,        found + values, found + 2 * values,
      found + 3 * values, found, sums.data(), turns.data()};
  const segments all = whole_members(run.count, run.size);
  f(x, 0, false, dxdt);
  sum_segments(ctx, all, summing_turn<T, true>{vectors}, sums.data());
  const buffer<turn_sums> results(ctx, batch.has_results && x == run.x ? run.count : 0);
  copy_bytes(ctx, sums.data(), results.data(), results.size() * sizeof(turn_sums));
  bool is_first = true;
  const auto estimate = [&](int which, int count, double share) {
    for (int turn = 0; turn < count; ++turn) {
      const turning<T, false> next{vectors, share};
      if (std::exchange(is_first, false))
        for_each_in_rows(ctx, run.count, run.size, turning<T, true>{vectors, share});
      else
        for_each_in_rows(ctx, run.count, run.size, next);
      ctx.for_each(run.count, noting_turn<T>{next});
      f(vectors.nudged, 0, false, found);
      sum_segments(ctx, all, summing_turn<T, false>{vectors}, sums.data());
    }
    ctx.for_each(run.count, estimating{sums.data(), modes.data(), which});
  };
  const double nudge = std::sqrt(epsilon<T>);
  estimate(0, 2, nudge);
  const buffer<index_t> flag(ctx, 1);
  judging_members<T> judge{rule_in_kernel<T>(method, run.interval.direction * run.interval.fixed),
                           modes.data(),
                           run.states,
                           nullptr,
                           x == run.x,
                           flag.data(),
                           results.size() > 0 ? results.data() : nullptr};
  const auto needs_more = [&] {
    clear_bytes(ctx, flag.data(), sizeof(index_t));
    ctx.for_each(run.count, judge);
    return ctx.to_host(flag.values()).front() != 0;
  };
  if (!needs_more()) return {};
  estimate(1, 22, nudge);
  estimate(2, 2, 4 * nudge);
  for (const double share : {0.0, 0.5}) {
    vector_ops<T>::add_scaled(ctx, {vectors.nudged, values, space_of(ctx)}, nullptr, share, x);
    f(vectors.nudged, 0, false, share == 0 ? vectors.older : vectors.newer);
  }
  sum_segments(ctx, all, summing_curvature<T>{dxdt, vectors.newer, vectors.older}, sums.data());
  judge.curvatures = sums.data();
  if (!needs_more() || x != run.x) return {};
  buffer<T> moved(ctx, values);
  ctx.for_each(values, removing_mode<T>{judge, vectors, moved.data()});
  return moved;
}

}  // namespace

template <real T>
void end_unstable_members(const checked_batch<T>& batch, const method_spec& method) {
  const buffer<T> without_modes = judge_members(batch, method, batch.run.x);
  if (without_modes.size() > 0) judge_members(batch, method, without_modes.data());
}

template <real T>
void end_unresolved_members(const checked_batch<T>& batch, const solve_options& options,
                            double start) {
  const context& ctx = batch.model.context();
  const member_run<T>& run = batch.run;
  const batch_function<T> f(batch, start);
  const field_map fields = fields_of(batch.model.layout(), has_sites(batch.model));
  const buffer<int> marks =
      find_unresolved<T>(ctx, {run.count, fields, run.x, f.taken(), run.interval.fixed != 0,
                               -infinity, noise_in_fields(batch.model, options, fields),
                               traits_of(batch.model).obeys_guard, std::cref(f)});
  ctx.for_each(marks.size(), ending_marked{marks.data(), run.states});
}

template void end_unstable_members(const checked_batch<float>&, const method_spec&);
template void end_unstable_members(const checked_batch<double>&, const method_spec&);
template void end_unresolved_members(const checked_batch<float>&, const solve_options&, double);
template void end_unresolved_members(const checked_batch<double>&, const solve_options&, double);

}  // namespace rhodes::detail
