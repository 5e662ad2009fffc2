// What a fixed step does to y' = lambda y, with z = lambda dt.
#pragma once

#include <rhodes/methods/method_spec.hpp>
#include <rhodes/methods/stability_rule.hpp>

#include <complex>

namespace rhodes::detail {

/// The stiff methods are stable at any step.
inline bool has_stability_limit(const method_spec& used) {
  return used.which != method::rosenbrock && used.which != method::rkc;
}

/// The factor by which a step makes y grow faster than it should. A y that should decay is only
/// expected not to grow.
double excess_growth(const method_spec& used, std::complex<double> z);

/// How far from zero, towards `z`, there is no excess growth.
double stable_reach(const method_spec& used, std::complex<double> z);

/// `excess_growth` for a Runge-Kutta method, or roughly for a symplectic one, on either device.
struct excess_in_kernel {
  stability_polynomial polynomial;
  double symplectic_limit = 0;

  RHODES_FN double operator()(double real, double imaginary) const {
    if (symplectic_limit > 0)
      return max(1.0, sqrt(real * real + imaginary * imaginary) / symplectic_limit);
    return polynomial.magnitude(real, imaginary) / exp(max(0.0, real));
  }
};

stability_polynomial polynomial_of(const tableau& method);

template <real T>
stability_rule<T, excess_in_kernel> rule_in_kernel(const method_spec& used, double dt) {
  const double wave_limit = stable_reach(used, {0, 1});
  excess_in_kernel excess;
  if (used.runge_kutta)
    excess.polynomial = polynomial_of(*used.runge_kutta);
  else
    excess.symplectic_limit = wave_limit;
  return {excess, dt, stable_reach(used, -1), wave_limit};
}

}  // namespace rhodes::detail
