// Prints work against precision as CSV, for Rhodes's methods and for Odeint's under its own
// controllers. The end values are from the test sets of Hairer, Norsett and Wanner.
#include "odeint_rosenbrock.hpp"

#include <rhodes/integrators/solve.hpp>
#include <rhodes/models/van_der_pol.hpp>
#include <rhodes/rhs/system.hpp>

#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/bulirsch_stoer.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>

#include <cmath>
#include <iostream>

namespace {

namespace odeint = boost::numeric::odeint;
using namespace rhodes;
using values = std::vector<double>;

struct arenstorf_equations {
  static constexpr int size = 4;

  template <class T>
  vec<T, 4> derivative(vec<T, 4> state, auto /*site*/) const {
    const auto [x, y, u, v] = state.items;
    const T mu = 0.012277471;
    const T m = 1 - mu;
    const T near = (x + mu) * (x + mu) + y * y;
    const T far = (x - m) * (x - m) + y * y;
    const T earth = m / (near * sqrt(near));
    const T moon = mu / (far * sqrt(far));
    return {u, v, x + 2 * v - earth * (x + mu) - moon * (x - m), y - 2 * u - (earth + moon) * y};
  }
};

struct problem {
  const char* name;
  values start;
  double end;
  values exact;

  void print(const std::string& who, index_t evaluations, const auto& found) const {
    double error = 0;
    for (std::size_t i = 0; i < exact.size(); ++i)
      error = max(error, std::abs(found[i] - exact[i]));
    std::cout << name << ',' << who << ',' << evaluations << ',' << error << '\n';
  }

  void with_rhodes(rhs<double>& model, method which, double tolerance) const {
    state<double> x(model.context(), start);
    const auto result =
        solve(model, x, {0, end}, {.method = which, .rtol = tolerance, .atol = tolerance});
    print(std::string(name_of(which)), result.evaluations, x.to_host());
  }
};

void orbit(const context& ctx, double tolerance) {
  const values start{0.994, 0, 0, -2.00158510637908252240537862224};
  const problem job{"Arenstorf orbit", start, 17.0652165601579625588917206249, start};
  system_rhs<arenstorf_equations> model(ctx);
  for (const method which : {method::tsit5, method::dopri5, method::dop853})
    job.with_rhodes(model, which, tolerance);
  if (tolerance > 1e-10) job.with_rhodes(model, method::bs3, tolerance);

  const auto with_odeint = [&](const char* name, auto stepper) {
    index_t evaluations = 0;
    const auto system = [&evaluations](const values& x, values& dxdt, double /*t*/) {
      ++evaluations;
      const auto slope = arenstorf_equations().derivative<double>({x[0], x[1], x[2], x[3]}, 0);
      dxdt.assign(slope.items, slope.items + 4);
    };
    values x = start;
    odeint::integrate_adaptive(std::move(stepper), system, x, 0.0, job.end, 1e-4);
    job.print(name, evaluations, x);
  };
  with_odeint("Odeint dopri5",
              make_controlled(tolerance, tolerance, odeint::runge_kutta_dopri5<values>()));
  with_odeint("Odeint fehlberg78",
              make_controlled(tolerance, tolerance, odeint::runge_kutta_fehlberg78<values>()));
  with_odeint("Odeint bulirsch_stoer", odeint::bulirsch_stoer<values>(tolerance, tolerance));
}

void oscillator(const context& ctx, double tolerance) {
  const problem job{"Van der Pol oscillator", {2, 0}, 2, {1.706167732170483, -0.8928097010247975}};
  const models::van_der_pol_equations equations{.epsilon = 1e-6};
  models::van_der_pol<double> model(ctx, equations);
  for (const method which : {method::rosenbrock, method::rkc, method::dopri5})
    job.with_rhodes(model, which, tolerance);

  values x = job.start;
  const index_t evaluations =
      bench::van_der_pol_by_rosenbrock4(x, equations.epsilon, job.end, tolerance);
  job.print("Odeint rosenbrock4", evaluations, x);
}

}  // namespace

int main() try {
  const context ctx({.device = device::cpu, .threads = 1});
  std::cout << "problem,method,evaluations,error\n";
  for (int digits = 5; digits <= 13; ++digits) orbit(ctx, std::pow(10, -digits));
  for (int digits = 3; digits <= 9; ++digits) oscillator(ctx, std::pow(10, -digits));
  return 0;
} catch (const std::exception& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
