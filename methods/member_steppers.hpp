// Steps whose vectors are in one thread's hands. A `Problem` is that thread's share of a member:
//   value, scalar     its values, as a scalar or a `vec`, and their type
//   f(x, t)           their derivative; all of a member's threads call it together
//   place(k)          where its value k is in a state
//   total(sum)        a sum by `+=` over the member's threads, the same in each
//   is_shared         whether it has several
// A stepper's `attempt` sets `result` and `end_dxdt`, and returns the square of the error's norm.
// `at` then gives the state at a time within that step. Its `storage` is a variable apart: an index
// that is not a constant moves the whole of an object to local memory, with all that it points to.
#pragma once

#include <rhodes/core/fields.hpp>
#include <rhodes/methods/member_tolerance.hpp>
#include <rhodes/methods/rosenbrock.hpp>
#include <rhodes/methods/splitting.hpp>
#include <rhodes/methods/tableau.hpp>

namespace rhodes::detail {

/// In place of an error, for a fixed step: zero, or NaN if `result` is not finite.
template <class Problem, class Value>
RHODES_INLINE double zero_if_finite(Problem& problem, Value result) {
  double sum = 0;
  RHODES_UNROLL
  for (int k = 0; k < width<Value>; ++k) sum += 0 * part(result, k);
  return problem.total(sum);
}

/// Calls `body(i)` for i in [first, end). With `Unrolled`, the bounds must be constants.
template <bool Unrolled, class Body>
RHODES_INLINE void repeat(int first, int end, const Body& body) {
  if constexpr (Unrolled) {
    RHODES_UNROLL
    for (int i = first; i < end; ++i) body(i);
  } else {
    RHODES_ROLLED
    for (int i = first; i < end; ++i) body(i);
  }
}

/// A tableau from `with_fsal`. With `Stages`, its loops are unrolled and its derivatives are in
/// registers. Without `Any`, it must interpolate with no extra stages.
template <class Problem, int Stages, bool Any>
class runge_kutta_stepper {
 public:
  using coefficients = tableau;
  using value = typename Problem::value;
  using T = typename Problem::scalar;

  using storage = value[Stages > 0 ? Stages : max_stages];

  RHODES_INLINE runge_kutta_stepper(Problem& problem, const tableau& method, storage& derivatives)
      : problem_(problem), method_(method), k_(derivatives) {}

  RHODES_INLINE double attempt(const value& x, const value& dxdt, const time_grid& step,
                               const step_limits& interval,
                               const member_tolerance<Problem>& allowed) {
    take(x, dxdt, step);
    if (interval.fixed != 0) return zero_if_finite(problem_, result);
    const auto squares = [&](const double* row) {
      return allowed.sums(static_cast<T>(step.dt) * sum(row, stages(), end_dxdt), x, result);
    };
    return allowed.square(squares(method_.e),
                          Any && method_.has_rough ? squares(method_.rough)[0] : 0);
  }

  RHODES_INLINE value at(const value& x, const time_grid& step, double t) {
    if constexpr (Any) {
      if (!method_.interpolates) {
        storage derivatives;
        runge_kutta_stepper aside(problem_, method_, derivatives);
        aside.take(x, k_[0], one_step(step.origin, t));
        return aside.result;
      }
      for (; known_ < stages() + method_.extra_stages; ++known_)
        k_[known_] =
            problem_.f(input_of(known_, x, step, k_[known_ - 1]), step.at(0, method_.c[known_]));
    }
    const double theta = (t - step.origin) / step.dt;
    value change{};
    repeat<unrolled>(0, Any ? known_ : stages(), [&](int j) {
      change += static_cast<T>(method_.interpolant_weight(j, theta)) * k_[j];
    });
    return x + static_cast<T>(step.dt) * change;
  }

  /// Its storage now holds the derivatives of an attempt that was made elsewhere.
  RHODES_INLINE void adopt() { known_ = stages(); }

  value result;
  value end_dxdt;

 private:
  static constexpr bool unrolled = Stages > 0;

  [[nodiscard]] RHODES_INLINE int stages() const { return unrolled ? Stages : method_.stages; }

  /// `last` is the last of those derivatives, which need not come from memory.
  [[nodiscard]] RHODES_INLINE value sum(const double* row, int count, const value& last) const {
    // A wide one would crowd the sum out of the registers.
    if constexpr (unrolled || sizeof(value) > 256) {
      value total = static_cast<T>(row[0]) * k_[0];
      repeat<unrolled>(1, count, [&](int j) { total += static_cast<T>(row[j]) * k_[j]; });
      return total;
    } else {
      value total{};
      repeat<false>(0, count - 1, [&](int j) {
        if (row[j] != 0) total += static_cast<T>(row[j]) * k_[j];
      });
      return total += static_cast<T>(row[count - 1]) * last;
    }
  }

  [[nodiscard]] RHODES_INLINE value input_of(int s, const value& x, const time_grid& step,
                                             const value& last) const {
    return x + static_cast<T>(step.dt) * sum(method_.a[s], s, last);
  }

  RHODES_INLINE void take(const value& x, const value& dxdt, const time_grid& step) {
    k_[0] = result = end_dxdt = dxdt;
    repeat<unrolled>(1, stages(), [&](int s) {
      result = input_of(s, x, step, end_dxdt);
      k_[s] = end_dxdt = problem_.f(result, step.at(0, method_.c[s]));
    });
    known_ = stages();
  }

  Problem& problem_;
  const tableau& method_;
  storage& k_;
  int known_ = 0;
};

/// For a member in one thread. A time within a step takes a short step of its own.
template <class Problem>
class splitting_stepper {
 public:
  using coefficients = splitting;
  using value = typename Problem::value;
  using T = typename Problem::scalar;

  using storage = value;

  RHODES_INLINE splitting_stepper(Problem& problem, const splitting& method, storage& dxdt)
      : problem_(problem), method_(method), dxdt_(dxdt) {}

  RHODES_INLINE double attempt(const value& x, const value& dxdt, const time_grid& step,
                               const step_limits& /*interval*/,
                               const member_tolerance<Problem>& /*allowed*/) {
    dxdt_ = dxdt;
    result = at(x, step, step.end);
    // The compiler shares the costly half of this with the last stage.
    end_dxdt = problem_.f(result, step.end);
    return zero_if_finite(problem_, result);
  }

  RHODES_INLINE value at(value x, const time_grid& whole, double t) {
    const time_grid step = one_step(whole.origin, t);
    move<true>(x, dxdt_, step.dt * method_.weights[0]);
    for (int s = 1; s < method_.stages; s += 2) {
      const bool last = s + 2 == method_.stages;
      move<false>(x, problem_.f(x, step.at(0, method_.times[s])), step.dt * method_.weights[s]);
      move<true>(x, problem_.f(x, last ? t : step.at(0, method_.times[s + 1])),
                 step.dt * method_.weights[s + 1]);
    }
    return x;
  }

  value result;
  value end_dxdt;

 private:
  template <bool Momenta>
  RHODES_INLINE static void move(value& x, const value& dxdt, double by) {
    constexpr int half = width<value> / 2;
    RHODES_UNROLL
    for (int k = Momenta ? half : 0; k < (Momenta ? 2 * half : half); ++k)
      x[k] += static_cast<T>(by) * dxdt[k];
  }

  Problem& problem_;
  const splitting& method_;
  value& dxdt_;
};

/// For a member in one thread, whose problem also has `jacobian(x, t, rows)`.
template <class Problem>
class rosenbrock_stepper {
 public:
  using coefficients = rosenbrock_tableau;
  using value = typename Problem::value;
  using T = typename Problem::scalar;

  using storage = value[rosenbrock_tableau::stages];

  RHODES_INLINE rosenbrock_stepper(Problem& problem, const rosenbrock_tableau& method,
                                   storage& solutions)
      : problem_(problem), method_(method), u_(solutions) {}

  RHODES_INLINE double attempt(const value& x, const value& dxdt, const time_grid& step,
                               const step_limits& interval,
                               const member_tolerance<Problem>& allowed) {
    const double later = step.at(0, time_probe<T>(step.origin, step.dt));
    const value drift =
        drift_factor<T>(step.dt, later - step.origin) * (problem_.f(x, later) - dxdt);
    problem_.jacobian(x, step.origin, lu_);
    factor(static_cast<T>(1 / (method_.gamma * step.dt)));
    const auto inverse = static_cast<T>(1 / step.dt);
    repeat<true>(0, stages, [&](int s) {
      const value f =
          s == 0 ? dxdt : problem_.f(x + sum(method_.a[s], s), step.at(0, method_.times[s]));
      u_[s] =
          solve(f + inverse * sum(method_.c[s], s) + static_cast<T>(method_.of_rate[s]) * drift);
    });
    result = x + sum(method_.a[stages], stages);
    end_dxdt = problem_.f(result, step.end);
    if (interval.fixed != 0) return zero_if_finite(problem_, result);
    double weights[stages];
    repeat<true>(0, stages, [&](int j) { weights[j] = method_.checkpoint_dxdt_weight(j); });
    value error = solve(problem_.f(at_fraction(x, rosenbrock_tableau::checkpoint),
                                   step.at(0, rosenbrock_tableau::checkpoint)) -
                        inverse * sum(weights, stages));
    repeat<true>(0, n, [&](int i) {
      part(error, i) = rosenbrock_error(part(u_[stages - 1], i), part(error, i), part(end_dxdt, i));
    });
    return allowed.square(allowed.sums(error, x, result));
  }

  RHODES_INLINE value at(const value& x, const time_grid& step, double t) {
    return at_fraction(x, (t - step.origin) / step.dt);
  }

  value result;
  value end_dxdt;

 private:
  static constexpr int stages = rosenbrock_tableau::stages;
  static constexpr int n = width<value>;

  [[nodiscard]] RHODES_INLINE value sum(const double* row, int count) const {
    value total{};
    repeat<true>(0, count, [&](int j) { total += static_cast<T>(row[j]) * u_[j]; });
    return total;
  }

  [[nodiscard]] RHODES_INLINE value at_fraction(const value& x, double theta) const {
    double weights[stages];
    repeat<true>(0, stages, [&](int j) { weights[j] = method_.interpolant_weight(j, theta); });
    return x + sum(weights, stages);
  }

  RHODES_INLINE static void exchange_if(bool wanted, T& a, T& b) {
    const T first = a;
    a = wanted ? b : a;
    b = wanted ? first : b;
  }

  // L U of shift - J, with the pivots inverted. Rows change places by selection, since an index
  // that is not a constant would move the matrix out of the registers.
  RHODES_INLINE void factor(T shift) {
    repeat<true>(0, n, [&](int i) {
      repeat<true>(0, n, [&](int j) { lu_[i][j] = (i == j ? shift : 0) - lu_[i][j]; });
    });
    repeat<true>(0, n, [&](int k) {
      repeat<true>(k + 1, n, [&](int i) {
        exchanged_[k][i] = abs(lu_[i][k]) > abs(lu_[k][k]);
        repeat<true>(k, n, [&](int j) { exchange_if(exchanged_[k][i], lu_[k][j], lu_[i][j]); });
      });
      lu_[k][k] = 1 / lu_[k][k];
      repeat<true>(k + 1, n, [&](int i) {
        lu_[i][k] *= lu_[k][k];
        repeat<true>(k + 1, n, [&](int j) { lu_[i][j] -= lu_[i][k] * lu_[k][j]; });
      });
    });
  }

  [[nodiscard]] RHODES_INLINE value solve(value b) const {
    repeat<true>(0, n, [&](int k) {
      repeat<true>(k + 1, n, [&](int i) { exchange_if(exchanged_[k][i], part(b, k), part(b, i)); });
      repeat<true>(k + 1, n, [&](int i) { part(b, i) -= lu_[i][k] * part(b, k); });
    });
    repeat<true>(0, n, [&](int back) {
      const int k = n - 1 - back;
      repeat<true>(k + 1, n, [&](int j) { part(b, k) -= lu_[k][j] * part(b, j); });
      part(b, k) *= lu_[k][k];
    });
    return b;
  }

  Problem& problem_;
  const rosenbrock_tableau& method_;
  storage& u_;
  T lu_[n][n];
  bool exchanged_[n][n];
};

}  // namespace rhodes::detail
