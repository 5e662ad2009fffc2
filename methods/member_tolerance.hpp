// A member's tolerances, as one of its threads holds them. Each of the thread's values is in a
// field of its own.
#pragma once

#include <rhodes/methods/member_run.hpp>

namespace rhodes::detail {

/// The sums that an error's norm needs. `+=` adds two.
using error_sums = vec<double, 2>;

template <class Problem>
class member_tolerance {
 public:
  using value = typename Problem::value;
  using T = typename Problem::scalar;

  RHODES_INLINE member_tolerance(Problem& problem, const member_run<T>& run, index_t member)
      : problem_(problem), run_(run), member_(member) {
    RHODES_UNROLL
    for (int k = 0; k < count; ++k) absolute_[k] = run.allowed.given_at(problem.place(k));
    if (!follows() || run.fresh || run.states[member].has_scales == 0) return;
    const scale_review review = run.reviews[member];
    RHODES_UNROLL
    for (int k = 0; k < count; ++k) absolute_[k] = review.atol_of(scales()[k]);
  }

  /// The squares of `error`, weighed against two states, and their squares, over the member.
  template <bool IsOfStep = true>
  [[nodiscard]] RHODES_INLINE error_sums sums(value error, value before, value after) const {
    error_sums sum{};
    const auto add = [&](auto uniform) {
      RHODES_UNROLL
      for (int k = 0; k < count; ++k) {
        const double ratio =
            part(error, k) * run_.allowed.template weight<decltype(uniform)::value>(
                                 problem_.place(k), absolute_[k], part(before, k), part(after, k));
        sum[0] += ratio * ratio;
        if constexpr (may_idle) sum[1] += (ratio * ratio) * (ratio * ratio);
      }
    };
    if (run_.allowed.is_uniform())
      add(stl::true_type());
    else
      add(stl::false_type());
    if constexpr (Problem::is_shared && IsOfStep) {
      // In float, both cross the threads for the price of one. Any step this far off is rejected.
      constexpr double most = 1e30;
      const vec<float, 2> all = problem_.total(
          vec<float, 2>{static_cast<float>(sum[0] > most && is_finite(sum[0]) ? most : sum[0]),
                        static_cast<float>(sum[1])});
      return {all[0], all[1]};
    } else {
      return problem_.total(sum);
    }
  }

  /// The square of an error's norm. `rough` is as in `mean_square`.
  [[nodiscard]] RHODES_INLINE double square(const error_sums& sum, double rough = 0) const {
    return mean_square(sum[0], may_idle ? sum[1] : 0, rough, run_.inverse_size);
  }

  /// After the first step has been chosen, which a tolerance near zero would make far too short.
  RHODES_INLINE void begin(value x) {
    if (!follows()) return;
    field_sample largest;
    RHODES_UNROLL
    for (int k = 0; k < count; ++k) largest += {abs(part(x, k))};
    largest = problem_.total(largest);
    RHODES_ROLLED
    for (int k = 0; k < count; ++k) {
      const double size = problem_.total(field_sample{abs(pick(x, k))}).size;
      if (problem_.leads())
        scales()[k] =
            field_scale::at_start<T>(size, largest.size, run_.allowed.kind_at(problem_.place(k)));
    }
    if (problem_.leads()) review() = {};
    problem_.total(0.0);
  }

  /// The attempt by which the driver must come back for `update`.
  [[nodiscard]] RHODES_INLINE index_t next_review() const {
    return follows() ? review().next : run_.interval.max_attempts;
  }

  /// Between attempts. `is_sudden` follows a switch or an action, and `was_changed` the latter.
  RHODES_INLINE void update(value x, value dxdt, step_driver& driver, bool is_sudden,
                            bool was_changed) {
    if (!follows() || !(is_sudden || review().is_due(driver, run_.interval))) return;
    scale_review own = review();
    if (is_sudden) own.hasten();
    value rounding{};
    value source{};
    RHODES_ROLLED
    for (int probe = 0; probe < 2; ++probe) {
      if (probe == 0 ? !own.probes_rounding(driver) : own.has_lost == 0) continue;
      value moved;
      RHODES_UNROLL
      for (int k = 0; k < count; ++k) {
        part(moved, k) = probe == 0 ? scale_review::rounded(part(x, k), problem_.place(k))
                                    : own.without_lost(part(x, k), part(dxdt, k), scales()[k],
                                                       run_.interval.direction);
      }
      const value found = problem_.f(moved, driver.t);
      rounding = probe == 0 ? found - dxdt : rounding;
      source = probe == 0 ? source : found;
    }
    own.run(driver, run_.interval, was_changed, [&](const auto& visit) {
      RHODES_ROLLED
      for (int k = 0; k < count; ++k) {
        field_scale scale = scales()[k];
        // No thread is still to read what the leader writes after this.
        visit(scale, problem_.total(field_sample{abs(pick(x, k)), abs(pick(dxdt, k)),
                                                 abs(pick(rounding, k)), abs(pick(source, k))}));
        if (problem_.leads()) scales()[k] = scale;
      }
    });
    if (problem_.leads()) review() = own;
    problem_.total(0.0);
    RHODES_UNROLL
    for (int k = 0; k < count; ++k) absolute_[k] = own.atol_of(scales()[k]);
  }

 private:
  static constexpr int count = width<value>;
  static constexpr bool may_idle = Problem::is_shared || count > values_per_active;

  [[nodiscard]] RHODES_INLINE bool follows() const { return run_.reviews != nullptr; }
  [[nodiscard]] RHODES_INLINE scale_review& review() const { return run_.reviews[member_]; }
  [[nodiscard]] RHODES_INLINE field_scale* scales() const { return run_.scales + member_ * count; }

  // An index that is not a constant would move a small state out of the registers.
  RHODES_INLINE static double pick(value& values, int k) {
    if constexpr (count > 16) return part(values, k);
    T found = part(values, 0);
    RHODES_UNROLL
    for (int j = 1; j < count; ++j) found = j == k ? part(values, j) : found;
    return found;
  }

  Problem& problem_;
  const member_run<T>& run_;
  index_t member_;
  double absolute_[count];
};

}  // namespace rhodes::detail
