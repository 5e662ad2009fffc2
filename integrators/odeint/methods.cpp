#include <rhodes/integrators/odeint/bulirsch_stoer.hpp>

#include <boost/numeric/odeint/stepper/adams_bashforth.hpp>
#include <boost/numeric/odeint/stepper/adams_moulton.hpp>
#include <boost/numeric/odeint/stepper/euler.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_cash_karp54.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_fehlberg78.hpp>

namespace rhodes::detail {
namespace {

template <real T>
struct dormand_prince : odeint::runge_kutta_dopri5<state<T>> {
  void serialize(const archive& ar, const state<T>& like) {
    bool knows_dxdt = this->is_initialized();
    if (ar.reads()) this->initialize(like);
    serialize_dxdt(ar, knows_dxdt, view_of(this->m_dxdt.m_v));
    if (!knows_dxdt) this->reset();
  }
};

/// Odeint's predictor and corrector. Its own pairing of them keeps their history private.
template <real T>
class adams_bashforth_moulton {
 public:
  using state_type = state<T>;
  using time_type = double;
  using stepper_category = odeint::stepper_tag;

  [[nodiscard]] int order() const { return steps; }

  void reset() {
    predictor_.reset();
    starting_steps_ = 0;
  }

  template <class System>
  void do_step(const System& system, const state<T>& in, double t, state<T>& out, double dt) {
    if (!predictor_.is_initialized()) {
      ++starting_steps_;
      return predictor_.do_step(system, in, t, out, dt);
    }
    resize_like(predicted_, in);
    predictor_.do_step(system, in, t, predicted_, dt);
    corrector_.do_step(system, in, predicted_, t + dt, out, dt, predictor_.step_storage());
  }

  void serialize(const archive& ar, const state<T>& like) {
    int taken = starting_steps_;
    ar("adams_steps", taken);
    if (ar.reads()) {
      require(taken >= 0 && taken < steps, "the checkpoint has a count of steps out of range");
      // The predictor counts its starting steps itself, so it takes that many empty ones.
      const auto idle = [](const state<T>& x, state<T>& dxdt, double /*t*/) { dxdt = x; };
      reset();
      resize_like(predicted_, like);
      while (starting_steps_ < taken) do_step(idle, like, 0, predicted_, 0);
    }
    for (int k = 0; k < taken; ++k)
      ar.state(text("adams_slope_", k), view_of(predictor_.step_storage()[k].m_v));
  }

 private:
  static constexpr int steps = 4;

  odeint::adams_bashforth<steps, state<T>, double, state<T>, double, algebra, operations,
                          odeint::initially_resizer, odeint::runge_kutta4<state<T>>>
      predictor_;
  odeint::adams_moulton<steps, state<T>> corrector_;
  state<T> predicted_;
  int starting_steps_ = 0;
};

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
      return stepping_of<T>(dormand_prince<T>());
    case method::fehlberg78:
      return stepping_of<T>(odeint::runge_kutta_fehlberg78<vector>());
    case method::adams_bashforth_moulton:
      return stepping_of<T>(adams_bashforth_moulton<T>());
    case method::bulirsch_stoer: {
      const auto with_atol = [rtol = allowed.relative](double atol) {
        return bulirsch_stoer<T>(atol, rtol);
      };
      const bulirsch_stoer<T> fresh = with_atol(allowed.absolute);
      stepping<T> steps_by = stepping_of<T>(fresh);
      steps_by.adaptive = [=](counted_rhs<T> f, const tolerance& /*its own is used*/) {
        return std::make_unique<odeint_adaptive<T, bulirsch_stoer<T>>>(f, fresh, with_atol);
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
