#include <rhodes/methods/stability_region.hpp>

#include <rhodes/methods/tableau.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace rhodes::detail {
namespace {

using complex = std::complex<double>;

// The larger eigenvalue of a step of an oscillator that turns by |z| in it.
double amplification(const splitting& method, complex z) {
  complex position = 1;  // The real parts start from (1, 0), and the imaginary ones from (0, 1).
  complex momentum(0, 1);
  for (int s = 0; s < method.stages; ++s) {
    const double turn = method.weights[s] * std::abs(z);
    if (splitting::moves_momenta(s))
      momentum -= turn * position;
    else
      position += turn * momentum;
  }
  const double half_trace = std::abs(position.real() + momentum.imag()) / 2;
  return half_trace <= 1 ? 1 : half_trace + std::sqrt(half_trace * half_trace - 1);
}

// The largest root of the four-step predictor and corrector, from running them.
double adams_amplification(complex z) {
  constexpr int steps = 200;
  std::array<complex, 4> y{1, 0, 0, 0};
  double growth = 0;
  for (int step = -steps; step < steps; ++step) {
    const complex predicted =
        y[0] + z / 24.0 * (55.0 * y[0] - 59.0 * y[1] + 37.0 * y[2] - 9.0 * y[3]);
    y = {y[0] + z / 24.0 * (9.0 * predicted + 19.0 * y[0] - 5.0 * y[1] + y[2]), y[0], y[1], y[2]};
    const double size =
        std::sqrt(std::norm(y[0]) + std::norm(y[1]) + std::norm(y[2]) + std::norm(y[3]));
    for (complex& value : y) value /= size;
    if (step >= 0) growth += std::log(size);
  }
  return std::exp(growth / steps);
}

}  // namespace

// The coefficient of z^k is b A^(k - 1) 1.
stability_polynomial polynomial_of(const tableau& method) {
  stability_polynomial made{.degree = method.solution_stages()};
  std::array<double, max_stages> power{};
  power.fill(1);
  for (int k = 1; k <= made.degree; ++k) {
    made.coefficients[k] = std::inner_product(method.b, method.b + made.degree, power.begin(), 0.0);
    for (int s = made.degree - 1; s >= 0; --s)
      power[s] = std::inner_product(method.a[s], method.a[s] + s, power.begin(), 0.0);
  }
  return made;
}

double excess_growth(const method_spec& used, complex z) {
  const double factor = used.runge_kutta
                            ? polynomial_of(*used.runge_kutta).magnitude(z.real(), z.imag())
                        : used.symplectic != nullptr ? amplification(*used.symplectic, z)
                                                     : adams_amplification(z);
  return factor / std::exp(std::max(0.0, z.real()));
}

double stable_reach(const method_spec& used, complex z) {
  constexpr double farthest = 8;
  const complex direction = z / std::abs(z);
  double reach = 0;
  for (int halving = 3; halving < 20; ++halving) {
    const double stride = std::ldexp(1, -halving);
    while (reach < farthest && excess_growth(used, (reach + stride) * direction) <= 1 + 1e-9)
      reach += stride;
  }
  return reach;
}

}  // namespace rhodes::detail
