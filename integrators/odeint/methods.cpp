// Odeint gives no access to what its steppers remember, which a checkpoint needs. This file alone
// is therefore compiled without access control.
#include <rhodes/integrators/odeint/stepping.hpp>

#include <boost/numeric/odeint/stepper/adams_bashforth_moulton.hpp>
#include <boost/numeric/odeint/stepper/bulirsch_stoer.hpp>
#include <boost/numeric/odeint/stepper/euler.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_cash_karp54.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_fehlberg78.hpp>

namespace rhodes::detail {
namespace {

// An Odeint stepper starts afresh whenever its resizer has had to act.
constexpr auto resized = [](const auto& /*like*/) { return false; };

template <real T>
void serialize_dopri5(const archive& ar, odeint::runge_kutta_dopri5<state<T>>& stepper,
                      const state<T>& like) {
  typename odeint::runge_kutta_dopri5<state<T>>::stepper_base_type& base = stepper;
  bool knows_dxdt = base.is_initialized();
  if (ar.reads()) base.initialize(like);
  serialize_dxdt(ar, knows_dxdt, view_of(base.m_dxdt.m_v));
  if (!knows_dxdt) base.reset();
}

template <real T>
void serialize_adams(const archive& ar, odeint::adams_bashforth_moulton<4, state<T>>& stepper,
                     const state<T>& like) {
  auto& predictor = stepper.m_adams_bashforth;
  if (ar.reads()) {
    predictor.adjust_size(like);
    predictor.m_resizer.adjust_size(like, resized);
  }
  ar("adams_steps", predictor.m_steps_initialized);
  for (std::size_t k = 0; k < std::min<std::size_t>(predictor.m_steps_initialized, 4); ++k)
    ar.state(text("adams_slope_", k), view_of(predictor.step_storage()[k].m_v));
}

template <real T>
void serialize_extrapolation(const archive& ar, odeint::bulirsch_stoer<state<T>>& stepper,
                             const state<T>& like) {
  if (ar.reads()) {
    stepper.adjust_size(like);
    stepper.m_resizer.adjust_size(like, resized);
  }
  ar("last_was_rejected", stepper.m_last_step_rejected);
  ar("is_first_step", stepper.m_first);
  ar("last_proposed_step", stepper.m_dt_last);
  ar("extrapolation_order", stepper.m_current_k_opt);
  require(stepper.m_current_k_opt < stepper.m_k_max, "the checkpoint has an order out of range");
}

}  // namespace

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
      return stepping_of<T>(odeint::runge_kutta_dopri5<vector>(), serialize_dopri5<T>);
    case method::fehlberg78:
      return stepping_of<T>(odeint::runge_kutta_fehlberg78<vector>());
    case method::adams_bashforth_moulton:
      return stepping_of<T>(odeint::adams_bashforth_moulton<4, vector>(), serialize_adams<T>);
    case method::bulirsch_stoer: {
      using extrapolation = odeint::bulirsch_stoer<vector>;
      const auto with_atol = [rtol = allowed.relative](double atol) {
        // Odeint's default scale adds dt |f| to |x|; without it, rtol means what it does elsewhere.
        extrapolation stepper(atol, rtol, 1, 0);
        stepper.m_dt_last = 0;  // Odeint leaves it unset, and a checkpoint holds it.
        return stepper;
      };
      const extrapolation fresh = with_atol(allowed.absolute);
      stepping<T> steps_by = stepping_of<T>(fresh, serialize_extrapolation<T>);
      steps_by.adaptive = [=](counted_rhs<T> f, const tolerance& /*its own is used*/) {
        return std::make_unique<odeint_adaptive<T, extrapolation>>(
            f, fresh, serialize_extrapolation<T>, with_atol);
      };
      return steps_by;
    }
    default:
      return {};
  }
}

template stepping<float> odeint_stepping(method, tolerance);
template stepping<double> odeint_stepping(method, tolerance);

}  // namespace rhodes::detail
