// Odeint gives no access to what its steppers remember, which a checkpoint needs. This file alone
// is therefore compiled without access control.
#include <rhodes/integrators/odeint_stepping.hpp>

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
void keep_dopri5(const ledger& book, odeint::runge_kutta_dopri5<state<T>>& stepper,
                 const state<T>& like) {
  typename odeint::runge_kutta_dopri5<state<T>>::stepper_base_type& base = stepper;
  bool knows_slope = base.is_initialized();
  if (book.reads()) base.initialize(like);
  keep_slope(book, knows_slope, view_of(base.m_dxdt.m_v));
  if (!knows_slope) base.reset();
}

template <real T>
void keep_adams(const ledger& book, odeint::adams_bashforth_moulton<4, state<T>>& stepper,
                const state<T>& like) {
  auto& predictor = stepper.m_adams_bashforth;
  if (book.reads()) {
    predictor.adjust_size(like);
    predictor.m_resizer.adjust_size(like, resized);
  }
  book("adams_steps", predictor.m_steps_initialized);
  for (std::size_t k = 0; k < std::min<std::size_t>(predictor.m_steps_initialized, 4); ++k)
    book.state(text("adams_slope_", k), view_of(predictor.step_storage()[k].m_v));
}

template <real T>
void keep_extrapolation(const ledger& book, odeint::bulirsch_stoer<state<T>>& stepper,
                        const state<T>& like) {
  if (book.reads()) {
    stepper.adjust_size(like);
    stepper.m_resizer.adjust_size(like, resized);
  }
  book("last_was_rejected", stepper.m_last_step_rejected);
  book("is_first_step", stepper.m_first);
  book("last_proposed_step", stepper.m_dt_last);
  book("extrapolation_order", stepper.m_current_k_opt);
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
      return stepping_of<T>(odeint::runge_kutta_dopri5<vector>(), keep_dopri5<T>);
    case method::fehlberg78:
      return stepping_of<T>(odeint::runge_kutta_fehlberg78<vector>());
    case method::adams_bashforth_moulton:
      return stepping_of<T>(odeint::adams_bashforth_moulton<4, vector>(), keep_adams<T>);
    case method::bulirsch_stoer: {
      using extrapolation = odeint::bulirsch_stoer<vector>;
      const auto with_atol = [rtol = allowed.relative](double atol) {
        // Odeint's default scale adds dt |f| to |x|; without it, rtol means what it does elsewhere.
        extrapolation stepper(atol, rtol, 1, 0);
        stepper.m_dt_last = 0;  // Odeint leaves it unset, and a checkpoint holds it.
        return stepper;
      };
      const extrapolation fresh = with_atol(allowed.absolute);
      stepping<T> way = stepping_of<T>(fresh, keep_extrapolation<T>);
      way.adaptive = [=](counted_rhs<T> f, const tolerance& /*its own is used*/) {
        return std::make_unique<odeint_adaptive<T, extrapolation>>(f, fresh, keep_extrapolation<T>,
                                                                   with_atol);
      };
      return way;
    }
    default:
      return {};
  }
}

template stepping<float> odeint_stepping(method, tolerance);
template stepping<double> odeint_stepping(method, tolerance);

}  // namespace rhodes::detail
