#include <rhodes/methods/method.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/names.hpp>
#include <rhodes/methods/coefficients.hpp>

#include <boost/numeric/odeint/stepper/euler.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_cash_karp54.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_fehlberg78.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

namespace rhodes {
namespace {

namespace odeint = boost::numeric::odeint;
using detail::tableau;
using row = std::vector<double>;

constexpr auto names = std::to_array<std::string_view>(
    {"euler", "rk4", "cash-karp", "dopri5", "fehlberg78", "adams-bashforth-moulton",
     "bulirsch-stoer", "bs3", "tsit5", "dop853", "ssprk3", "low-storage", "verlet", "symplectic4",
     "rosenbrock", "rkc", "heun", "sra1"});
constexpr auto methods = [] {
  std::array<method, names.size()> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<method>(i);
  return all;
}();

// Reads a method's coefficients out of Odeint's stepper. If derivative s is the unit vector s, then
// in a step of 1 from zero each stage's input is a row of `a`, the result is `b`, and the error
// `e`.
template <class Stepper>
tableau read_from_odeint() {
  tableau read;
  const auto system = [&read](const row& input, row& dxdt, double t) {
    const int stage = read.stages++;
    std::copy(input.begin(), input.end(), read.a[stage]);
    read.c[stage] = t;
    std::fill(dxdt.begin(), dxdt.end(), 0);
    dxdt[stage] = 1;
  };
  Stepper stepper;
  row x(detail::max_stages);
  row error(detail::max_stages);
  if constexpr (requires { stepper.error_order(); }) {
    stepper.do_step(system, x, 0.0, 1.0, error);
    read.error_order = stepper.error_order();
  } else {
    stepper.do_step(system, x, 0.0, 1.0);
  }
  read.order = stepper.order();
  std::copy(x.begin(), x.end(), read.b);
  std::copy(error.begin(), error.end(), read.e);
  read.first_same_as_last = std::equal(x.begin(), x.end(), read.a[read.stages - 1]);
  return read;
}

tableau dormand_prince() {
  tableau read = read_from_odeint<odeint::runge_kutta_dopri5<row>>();
  constexpr std::array quartic{-12715105075.0 / 11282082432,  0.0,
                               87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
                               701980252875.0 / 199316789632, -1453857185.0 / 822651844,
                               69997945.0 / 29380423};
  std::copy(quartic.begin(), quartic.end(), read.d[0]);
  read.interpolates = true;
  return read;
}

}  // namespace

std::span<const method> all_methods() { return methods; }

std::string_view name_of(method which) {
  const auto position = static_cast<std::size_t>(which);
  detail::require(position < names.size(), "there is no method number ", position);
  return names[position];
}

method method_named(std::string_view name) {
  return detail::choice_named<method>(name, "method", methods);
}

bool is_adaptive(method which) {
  const tableau* pair = detail::tableau_of(which);
  if (pair != nullptr) return pair->error_order > 0;
  return which == method::bulirsch_stoer || which == method::rosenbrock || which == method::rkc;
}

const tableau* detail::tableau_of(method which) {
  static const std::map<method, tableau> tableaux{
      {method::euler, read_from_odeint<odeint::euler<row>>()},
      {method::rk4, read_from_odeint<odeint::runge_kutta4<row>>()},
      {method::cash_karp, read_from_odeint<odeint::runge_kutta_cash_karp54<row>>()},
      {method::dopri5, dormand_prince()},
      {method::fehlberg78, read_from_odeint<odeint::runge_kutta_fehlberg78<row>>()},
      {method::bs3, bogacki_shampine()},
      {method::tsit5, tsitouras()},
      {method::dop853, dop853()},
      {method::ssprk3, shu_osher()},
      {method::heun, two_stages(1)},
      {method::sra1, two_stages(0.75)},
      {method::low_storage, carpenter_kennedy()}};
  const auto found = tableaux.find(which);
  return found != tableaux.end() ? &found->second : nullptr;
}

}  // namespace rhodes
