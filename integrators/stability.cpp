#include <rhodes/integrators/stability.hpp>

#include <rhodes/integrators/vector_ops.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

namespace rhodes::detail {
namespace {

// What one step does to y' = lambda y, with z = lambda dt.
double amplification(const tableau& method, std::complex<double> z) {
  std::complex<double> slopes[most_stages];
  std::complex<double> result = 1;
  for (int s = 0; s < method.solution_stages(); ++s) {
    std::complex<double> input = 1;
    for (int j = 0; j < s; ++j) input += method.a[s][j] * slopes[j];
    slopes[s] = z * input;
    result += method.b[s] * slopes[s];
  }
  return std::abs(result);
}

double two_digits_down(double value) {
  const double scale = std::pow(10, 1 - std::floor(std::log10(value)));
  return std::floor(value * scale) / scale;
}

/// The power method on differences of f. It starts from f itself, where a growing mode shows.
template <real T>
class power_iteration {
 public:
  power_iteration(trajectory<T>& run, const std::array<view<T>, 2>& room)
      : run_(run), slope_(room[0]), nudged_(room[1]), direction_(run.next()) {
    run.f.evaluate(run.current(), slope_, run.time());
    const double largest = vector_norms<T>::max_norm(run.f.context(), slope_);
    vector_ops<T>::jitter(run.f.context(), slope_.data(), largest > 0 ? 1e-4 * largest : 1,
                          direction_);
    length_ = norm(direction_);
    const double size = norm(run.current());
    nudge_ = std::sqrt(std::numeric_limits<T>::epsilon()) * (size > 0 ? size : 1);
  }

  /// The magnitude of the largest eigenvalue, from below. Two steps at a time also suit a wave,
  /// whose fields trade places in each.
  double estimate() {
    const double first = step();
    return std::sqrt(first * step());
  }

  void nudge_further(double factor) { nudge_ *= factor; }

  /// Whether the last step only turned its vector round. It ends the iteration.
  bool is_real_and_negative() {
    combine(nudged_, nudged_.data(), -1, run_.current().data());
    combine(nudged_, nudged_.data(), nudge_ / length_, direction_.data());
    return norm(nudged_) < 0.2 * nudge_;
  }

 private:
  double step() {
    if (!(length_ > 0) || !is_finite(static_cast<T>(nudge_ / length_)) || !is_finite(length_))
      return 0;
    combine(nudged_, run_.current().data(), nudge_ / length_, direction_.data());
    run_.f.evaluate(nudged_, direction_, run_.time());
    combine(direction_, direction_.data(), -1, slope_.data());
    length_ = norm(direction_);
    return length_ / nudge_;
  }

  void combine(view<T> out, const T* base, double weight, const T* vector) const {
    combination<T> sum{.out = out.data(), .base = base};
    sum.add(weight, vector);
    vector_ops<T>::combine(run_.f.context(), out.size(), sum);
  }

  [[nodiscard]] double norm(view<const T> values) const {
    return vector_norms<T>::error_norm(run_.f.context(), values, values.data(), values.data(),
                                       {.absolute = 1});
  }

  trajectory<T>& run_;
  view<T> slope_;
  view<T> nudged_;
  view<T> direction_;
  double length_;
  double nudge_;
};

}  // namespace

double stable_reach(const tableau& method, bool imaginary) {
  const auto direction = imaginary ? std::complex(0.0, 1.0) : std::complex(-1.0, 0.0);
  double reach = 0;
  for (int halving = 3; halving < 24; ++halving) {
    const double stride = std::ldexp(1, -halving);
    while (amplification(method, (reach + stride) * direction) <= 1 + 1e-12) reach += stride;
  }
  return reach;
}

template <real T>
void check_stability(trajectory<T>& run, const guarded_stepper<T>& stepper, double dt,
                     scrutiny depth) {
  constexpr int most_estimates = 12;
  constexpr double margin = std::is_same_v<T, float> ? 1.005 : 1.0001;
  std::array<view<T>, 2> room = stepper.idle_buffers();
  std::array<buffer<T>, 2> more;
  try {
    for (int i = 0; i < 2; ++i) {
      if (room[i].size() > 0) continue;
      more[i] = buffer<T>(run.f.context(), run.f.size());
      room[i] = more[i].values();
    }
  } catch (const memory_error&) {
    return run.warn(
        text("there is no memory left to check that the steps are stable at t = ", run.time()));
  }

  const double real_limit = stable_reach(stepper.method(), false);
  power_iteration<T> iteration(run, room);
  double rate = 0;
  for (int turn = 0; turn < most_estimates; ++turn) {
    rate = iteration.estimate();
    if (depth == scrutiny::glance && rate * abs(dt) < real_limit / 2) return;
  }
  if (!(rate * abs(dt) > margin * real_limit) || !is_finite(rate)) return;
  // A jump in f looks like a fast mode, but its rate depends on the nudge.
  iteration.nudge_further(4);
  const double again = iteration.estimate();
  if (!(abs(again - rate) < 0.2 * rate)) return;
  const double limit = iteration.is_real_and_negative()
                           ? real_limit
                           : std::max(real_limit, stable_reach(stepper.method(), true));
  if (std::min(rate, again) * abs(dt) <= margin * limit) return;
  throw solve_error(
      failure::unstable, run.time(),
      text("the step dt = ", abs(dt), " is past the stability limit at t = ", run.time(),
           ", where the solve stopped; its error grows in every step. Try a smaller dt, such as ",
           two_digits_down(0.85 * real_limit / rate), ", or an adaptive method"));
}

template void check_stability(trajectory<float>&, const guarded_stepper<float>&, double, scrutiny);
template void check_stability(trajectory<double>&, const guarded_stepper<double>&, double,
                              scrutiny);

}  // namespace rhodes::detail
