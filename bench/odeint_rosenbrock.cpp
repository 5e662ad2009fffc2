#include "odeint_rosenbrock.hpp"

#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>

namespace rhodes::bench {

long van_der_pol_by_rosenbrock4(std::vector<double>& state, double epsilon, double end,
                                double tolerance) {
  namespace odeint = boost::numeric::odeint;
  using vector = boost::numeric::ublas::vector<double>;
  long evaluations = 0;
  const auto system = [&](const vector& x, vector& dxdt, double /*t*/) {
    ++evaluations;
    dxdt[0] = x[1];
    dxdt[1] = ((1 - x[0] * x[0]) * x[1] - x[0]) / epsilon;
  };
  const auto jacobian = [&](const vector& x, auto& rows, double /*t*/, vector& dfdt) {
    rows(0, 0) = dfdt[0] = dfdt[1] = 0;
    rows(0, 1) = 1;
    rows(1, 0) = (-2 * x[0] * x[1] - 1) / epsilon;
    rows(1, 1) = (1 - x[0] * x[0]) / epsilon;
  };
  vector x(2);
  std::copy(state.begin(), state.end(), x.begin());
  odeint::integrate_adaptive(make_controlled(tolerance, tolerance, odeint::rosenbrock4<double>()),
                             std::pair(system, jacobian), x, 0.0, end, 1e-6);
  state.assign(x.begin(), x.end());
  return evaluations;
}

}  // namespace rhodes::bench
