// Extrapolation of Odeint's modified midpoint rule, with Deuflhard's control of order and step
// (Hairer, Nørsett and Wanner, section II.9). It takes the steps of Odeint's `bulirsch_stoer`,
// whose order is private and so cannot go into a checkpoint.
#pragma once

#include <rhodes/integrators/odeint/stepping.hpp>

#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/modified_midpoint.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace rhodes::detail {

/// A controlled stepper in Odeint's sense, for time that runs forwards.
template <real T>
class bulirsch_stoer {
 public:
  using state_type = state<T>;
  using time_type = double;
  using stepper_category = odeint::controlled_stepper_tag;

  // Odeint's default scale adds dt |f| to |x|; without it, rtol means what it does elsewhere.
  bulirsch_stoer(double atol, double rtol) : checker_(atol, rtol, 1, 0) {}

  void reset() {
    is_first_ = true;
    was_rejected_ = false;
    target_ = 4;
  }

  odeint::controlled_step_result try_step(const odeint_system<T>& system, state<T>& x, double& t,
                                          double& dt) {
    if (dt != proposed_) reset();
    for (state<T>* each : {&dxdt_, &best_, &error_}) resize_like(*each, x);
    system(x, dxdt_, t);
    add_row(system, x, t, dt, 0);
    by_row steps{};
    by_row work{};
    int row = 0;
    bool converged = false;
    for (bool is_done = false; !is_done;) {
      add_row(system, x, t, dt, ++row);
      combine(error_, 1, best_, -1, table_[0]);
      const double error = checker_.error(algebra_, x, dxdt_, error_, dt);
      steps[row] = dt * step_factor(error, row);
      work[row] = cost(row) / steps[row];
      converged = error < 1 && (is_first_ || row >= target_ - 1);
      is_done = converged || cannot_converge(error, row);
    }
    const double next = converged ? retarget(row, steps, work) : steps[std::min(row, target_)];
    if (converged) {
      x = best_;
      t += dt;
    }
    if (!was_rejected_ || next < dt) proposed_ = dt = next;
    was_rejected_ = !converged;
    is_first_ = false;
    return converged ? odeint::success : odeint::fail;
  }

  void serialize(const archive& ar, const state<T>& /*like*/) {
    ar("last_was_rejected", was_rejected_);
    ar("is_first_step", is_first_);
    ar("last_proposed_step", proposed_);
    ar("extrapolation_order", target_);
    require(target_ >= min_target && target_ <= max_target,
            "the checkpoint has an order out of range");
  }

 private:
  static constexpr int min_target = 2;
  static constexpr int max_target = 7;
  using by_row = std::array<double, max_target + 2>;

  static int substeps(int row) { return 2 * (row + 1); }
  /// Evaluations of f up to and including a row.
  static double cost(int row) { return (row + 1) * (row + 2); }

  static double step_factor(double error, int row) {
    const double exponent = 1.0 / (2 * row + 1);
    const double limit = std::pow(0.02, exponent);
    if (error == 0) return 1 / limit;
    return std::clamp(0.94 / std::pow(error / 0.65, exponent), limit / 4, 1 / limit);
  }

  void combine(state<T>& out, double a, const state<T>& x, double b, const state<T>& y) const {
    algebra_.for_each3(out, x, y, operations::scale_sum2<>(a, b));
  }

  // Aitken-Neville in place: `best_` ends as the row's last entry, and `table_[0]` as the one
  // before.
  void add_row(const odeint_system<T>& system, const state<T>& x, double t, double dt, int row) {
    state<T>& first = row == 0 ? best_ : table_[row - 1];
    resize_like(first, x);
    midpoint_.set_steps(substeps(row));
    midpoint_.do_step(system, x, dxdt_, t, first, dt);
    for (int j = row - 1; j >= 0; --j) {
      const double ratio = static_cast<double>(substeps(row)) / substeps(j);
      const double weight = 1 / (ratio * ratio - 1);
      state<T>& older = j == 0 ? best_ : table_[j - 1];
      combine(older, 1 + weight, table_[j], -weight, older);
    }
  }

  // Each further row is expected to divide the error by the square of its substeps over row 0's.
  [[nodiscard]] bool cannot_converge(double error, int row) const {
    if (row > target_) return true;
    if (row < (is_first_ ? target_ : target_ - 1)) return false;
    const double gain = (target_ + 1) * (row < target_ ? target_ + 2 : 1);
    return error > gain * gain;
  }

  // Moves the target to the row with the least work per unit of time, and returns the next step.
  double retarget(int row, const by_row& steps, const by_row& work) {
    const auto is_cheaper = [&work](int one, int other) { return work[one] < 0.9 * work[other]; };
    const auto aim_at = [this](int at) { target_ = std::clamp(at, min_target, max_target); };
    if (is_first_ || row < target_) {
      const bool rises = is_cheaper(row, row - 1) || target_ == min_target;
      aim_at(rises ? row + 1 : row);
      return rises ? steps[row] * (cost(row + 1) / cost(row)) : steps[row];
    }
    const int before = target_;
    const bool falls = is_cheaper(before - 1, before);
    if (falls) aim_at(before - 1);
    if (row > before) {
      if (is_cheaper(row, target_) && !was_rejected_) aim_at(row);
    } else if (!falls && is_cheaper(row, row - 1) && !was_rejected_) {
      aim_at(row + 1);
      return steps[row] * (cost(target_) / cost(row));
    }
    return steps[target_];
  }

  odeint::default_error_checker<double, algebra, operations> checker_;
  odeint::modified_midpoint<state<T>> midpoint_;
  algebra algebra_;
  state<T> dxdt_;
  state<T> best_;
  state<T> error_;
  std::array<state<T>, max_target + 1> table_;
  int target_ = 4;  ///< The row at which a step should converge.
  double proposed_ = 0;
  bool is_first_ = true;
  bool was_rejected_ = false;
};

}  // namespace rhodes::detail
