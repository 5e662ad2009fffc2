// Whether an estimate of one of the Jacobian's eigenvalues makes a fixed step unstable.
#pragma once

#include <rhodes/methods/step_control.hpp>
#include <rhodes/methods/tableau.hpp>

namespace rhodes::detail {

struct mode_estimate {
  double rate = 0;  ///< The magnitude of the eigenvalue, from below.
  /// The eigenvalue, if one real mode or one pair of modes makes up nearly all of the vector.
  double real = no_number;
  double imaginary = 0;

  [[nodiscard]] RHODES_INLINE bool has_value() const { return !is_nan(real); }
  /// From the inner products of a, b = J a and c = J b, by the least-squares fit c + p b + q a = 0.
  RHODES_FN static mode_estimate from_products(double aa, double ab, double bb, double ac,
                                               double bc, double cc) {
    constexpr double parallel = 0.96;
    constexpr double max_residual = 0.1;
    const double rate = sqrt(sqrt(cc / aa));
    if (!is_finite(rate)) return {};
    if (ab * ab > parallel * aa * bb && bc * bc > parallel * bb * cc)
      return {rate, ::copysign(sqrt(cc / bb), bc)};
    const double p = (ab * ac - aa * bc) / (aa * bb - ab * ab);
    const double q = (ab * bc - bb * ac) / (aa * bb - ab * ab);
    if (!(cc + p * bc + q * ac < max_residual * cc)) return {rate};
    const double square = p * p / 4 - q;
    if (square < 0) return {rate, -p / 2, sqrt(-square)};
    return {rate, -p / 2 - ::copysign(sqrt(square), p)};
  }
};

/// What a step of an explicit Runge-Kutta method multiplies y by, where dt y' = z y.
struct stability_polynomial {
  double coefficients[max_stages + 1] = {1};
  int degree = 0;

  [[nodiscard]] RHODES_FN double magnitude(double real, double imaginary) const {
    vec<double, 2> sum{};
    for (int k = degree; k >= 0; --k)
      sum = {sum[0] * real - sum[1] * imaginary + coefficients[k],
             sum[0] * imaginary + sum[1] * real};
    return sqrt(sum[0] * sum[0] + sum[1] * sum[1]);
  }
};

/// `excess(real, imaginary)` is the factor by which a step makes such a mode grow too fast.
template <real T, class Excess>
struct stability_rule {
  /// How far an estimate may be too large.
  static constexpr double margin = sizeof(T) == sizeof(float) ? 1.01 : 1.003;

  Excess excess;
  double dt;
  /// The stable reach of z along the two axes.
  double real_limit;
  double wave_limit;

  /// Some methods let every wave grow a little. That counts only once it shows.
  [[nodiscard]] RHODES_FN bool is_past_limit(const mode_estimate& mode) const {
    const double z = mode.rate * abs(dt);
    if (mode.has_value()) return z > 0.9 && excess_of(mode) > 1.001;
    return z > margin * max(real_limit, wave_limit);
  }
  [[nodiscard]] RHODES_FN bool has_doubled(const mode_estimate& mode, index_t steps) const {
    return mode.has_value() && static_cast<double>(steps) * log(excess_of(mode)) > 0.7;
  }
  /// Whether a mode that makes up f, and has this rate, calls for a closer look.
  [[nodiscard]] RHODES_FN bool is_doubtful(double rate, index_t steps) const {
    return rate * abs(dt) > real_limit / 4 || has_doubled({rate, 0, rate}, steps);
  }

  /// Steps past the limit may settle where f is not zero, and the Jacobian is within the limit.
  /// Such a mode is therefore taken out of the state, which is then judged again.
  [[nodiscard]] RHODES_FN bool may_hold_state(const mode_estimate& mode) const {
    return mode.has_value() && mode.imaginary == 0 && -mode.real * dt > real_limit / 2;
  }
  /// From the largest magnitudes of f(x) - 2 f(x / 2) + f(0), and of f(x) - f(0). Only then does a
  /// mode's growth at one state say anything of a whole run.
  RHODES_FN static bool is_linear(double curvature, double change) {
    return curvature <= (sizeof(T) == sizeof(float) ? 1e-5 : 1e-7) * change;
  }

  /// Whether two estimates are of the same mode, to within a share.
  RHODES_FN static bool agree(const mode_estimate& a, const mode_estimate& b, double share) {
    return abs(a.rate - b.rate) < share * a.rate;
  }

 private:
  [[nodiscard]] RHODES_FN double excess_of(const mode_estimate& mode) const {
    return excess(mode.real * dt / margin, mode.imaginary * dt / margin);
  }
};

}  // namespace rhodes::detail
