#include <rhodes/integrators/odeint_stepping.hpp>

#include <boost/numeric/odeint/stepper/adams_bashforth_moulton.hpp>
#include <boost/numeric/odeint/stepper/bulirsch_stoer.hpp>
#include <boost/numeric/odeint/stepper/euler.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_cash_karp54.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_fehlberg78.hpp>

namespace rhodes::detail {

template <real T>
stepping<T> odeint_stepping(method which, tolerance allowed) {
  using vector = state<T>;
  switch (which) {
    case method::euler:
      return stepping_of<T>(odeint::euler<vector>());
    case method::rk4:
      return stepping_of<T>(odeint::runge_kutta4<vector>());
    case method::cash_karp:
      return stepping_of<T>(odeint::runge_kutta_cash_karp54<vector>());
    case method::dopri5:
      return stepping_of<T>(odeint::runge_kutta_dopri5<vector>());
    case method::fehlberg78:
      return stepping_of<T>(odeint::runge_kutta_fehlberg78<vector>());
    case method::adams_bashforth_moulton:
      return stepping_of<T>(odeint::adams_bashforth_moulton<4, vector>());
    case method::bulirsch_stoer:
      // Odeint's default scale adds dt |f| to |x|; without it, rtol means what it does elsewhere.
      return stepping_of<T>(
          odeint::bulirsch_stoer<vector>(allowed.absolute, allowed.relative, 1, 0));
    default:
      return {};
  }
}

template stepping<float> odeint_stepping(method, tolerance);
template stepping<double> odeint_stepping(method, tolerance);

}  // namespace rhodes::detail
