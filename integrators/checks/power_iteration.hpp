#pragma once

#include <rhodes/integrators/steppers/stage_sequence.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/methods/stability_rule.hpp>

#include <limits>
#include <numeric>
#include <utility>

namespace rhodes::detail {

/// The power method on differences of f. It starts from f itself, where a growing mode shows.
template <real T>
class power_iteration {
 public:
  /// It overwrites all of `room`. A model that fuses its stages can do without the last, at two
  /// evaluations a step.
  power_iteration(counted_rhs<T> f, view<const T> x, double t, const std::array<view<T>, 3>& room)
      : f_(f),
        x_(x),
        time_(t),
        keeps_dxdt_(f.context().ranks().any(room[2].size() > 0)),
        dxdt_(room[2]),
        nudged_(room[1]),
        direction_(room[0]),
        state_size_(norm(x)) {
    const view<T> dxdt = keeps_dxdt_ ? dxdt_ : nudged_;
    f.evaluate(x, dxdt, t);
    dxdt_size_ = norm(dxdt);
    vector_ops<T>::jitter(f.context(), dxdt.data(), dxdt_size_ > 0 ? 1e-4 * dxdt_size_ : 1,
                          direction_);
    length_ = norm(direction_);
    nudge_ = std::sqrt(std::numeric_limits<T>::epsilon()) * (state_size_ > 0 ? state_size_ : 1);
  }

  /// Two steps at a time also suit a wave, whose fields trade places in each.
  mode_estimate advance(bool with_value) {
    values seen[3];
    double gain = 1;
    for (int k = 0; k < 3; ++k) {
      if (k > 0) gain *= step();
      if (!(gain > 0) || !is_finite(gain)) return {};
      if (!with_value) continue;
      seen[k] = vector_ops<T>::sketch(f_.context(), direction_);
      for (double& value : seen[k]) value = value / length_ * gain;
    }
    if (!with_value) return {std::sqrt(gain)};
    const auto& [a, b, c] = seen;
    return mode_estimate::from_products(dot(a, a), dot(a, b), dot(b, b), dot(a, c), dot(b, c),
                                        dot(c, c));
  }

  void nudge_further(double factor) { nudge_ *= factor; }
  /// The size beside the state of a mode that makes up f, and has this rate.
  [[nodiscard]] double relative_size(double rate) const { return dxdt_size_ / rate / state_size_; }

 private:
  using values = std::vector<double>;

  static double dot(const values& x, const values& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  }

  // Gives the factor by which the vector has grown.
  double step() {
    if (!(length_ > 0) || !is_finite(static_cast<T>(nudge_ / length_)) || !is_finite(length_))
      return 0;
    vector_ops<T>::add_scaled(f_.context(), nudged_, x_.data(), nudge_ / length_,
                              direction_.data());
    f_.evaluate(nudged_, direction_, time_);
    subtract_dxdt();
    length_ = norm(direction_);
    return length_ / nudge_;
  }

  void subtract_dxdt() {
    if (keeps_dxdt_)
      return vector_ops<T>::add_scaled(f_.context(), direction_, direction_.data(), -1,
                                       dxdt_.data());
    stage<T> work = evaluation_stage<T>(x_.data(), nullptr, time_);
    work.next = {.out = direction_.data(), .base = direction_.data(), .dxdt_weight = -1};
    run_stage(f_, work, nudged_.data());
  }

  // The largest magnitude, so that a mode in a few cells is not nudged too far.
  [[nodiscard]] double norm(view<const T> vector) const {
    return vector_norms<T>::max_norm(f_.context(), vector);
  }

  counted_rhs<T> f_;
  view<const T> x_;
  double time_;
  bool keeps_dxdt_;
  view<T> dxdt_;
  view<T> nudged_;
  view<T> direction_;
  double state_size_;
  double dxdt_size_;
  double length_;
  double nudge_;
};

}  // namespace rhodes::detail
