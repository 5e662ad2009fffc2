#include "odeint_checks.hpp"
#include "support/devices.hpp"
#include "support/problems.hpp"

#include <boost/numeric/odeint/stepper/symplectic_rkn_sb3a_mclachlan.hpp>
#include <boost/numeric/odeint/stepper/velocity_verlet.hpp>

namespace rhodes::test {

void expect_as_on_std_vector(const plain_kuramoto& given,
                             const std::vector<std::vector<double>>& results) {
  const auto expected =
      run_every_stepper(std::cref(given), given.start, [](const auto& x) { return x; });
  ASSERT_EQ(results.size(), expected.size());
  for (std::size_t k = 0; k < results.size(); ++k) {
    EXPECT_LT(largest_difference(results[k], expected[k]), 1e-11) << "stepper " << k;
  }
}

namespace {

RHODES_DEVICE_SUITE(Odeint);
using vector = state<double>;

TEST_P(Odeint, EveryStepperWorksOnAState) {
  plain_kuramoto given(598);
  for (double& phase : given.start) phase -= 3;
  auto model = given.model(ctx());
  expect_as_on_std_vector(given, run_every_stepper(std::ref(model), vector(ctx(), given.start),
                                                   [](const vector& x) { return x.to_host(); }));
}

template <class Stepper>
void expect_fused_step_matches(const context& ctx, method which) {
  const plain_kuramoto given(598);
  auto model = given.model(ctx);
  std::vector<double> expected = given.start;
  vector x(ctx, given.start);
  Stepper stepper;
  fused_stepper<double> fused(which);
  stepper.do_step(std::cref(given), expected, 0.0, 0.3);
  fused.do_step(std::ref(model), x, 0.0, 0.3);
  if constexpr (requires { stepper.error_order(); }) {
    std::vector<double> expected_error = given.start;
    vector error = x;
    stepper.do_step(std::cref(given), expected, 0.3, 0.3, expected_error);
    fused.do_step(std::ref(model), x, 0.3, 0.3, error);
    EXPECT_LT(largest_difference(error.to_host(), expected_error), 2e-15) << name_of(which);
  }
  EXPECT_LT(largest_difference(x.to_host(), expected), 1e-14) << name_of(which);
}

TEST_P(Odeint, AFusedStepMatchesOdeintsToRounding) {
  using host = std::vector<double>;
  expect_fused_step_matches<odeint::euler<host>>(ctx(), method::euler);
  expect_fused_step_matches<odeint::runge_kutta4<host>>(ctx(), method::rk4);
  expect_fused_step_matches<odeint::runge_kutta_cash_karp54<host>>(ctx(), method::cash_karp);
  expect_fused_step_matches<odeint::runge_kutta_dopri5<host>>(ctx(), method::dopri5);
  expect_fused_step_matches<odeint::runge_kutta_fehlberg78<host>>(ctx(), method::fehlberg78);
}

// q'' = -q, from q = 1 and p = 0.
TEST_P(Odeint, ItsSymplecticSteppersWorkOnAState) {
  const auto spring = scalar_problem<double>(ctx(), problem::linear, 3);
  spring->set("p", -1);
  const auto check = [&](auto stepper, const auto& system, double tolerance) {
    std::pair both{vector(ctx(), 3, 1), vector(ctx(), 3, 0)};
    for (int step = 0; step < 100; ++step) stepper.do_step(system, both, 0.02 * step, 0.02);
    EXPECT_NEAR(both.first.at(2), std::cos(2.0), tolerance);
    EXPECT_NEAR(both.second.at(2), -std::sin(2.0), tolerance);
  };
  check(
      odeint::symplectic_rkn_sb3a_mclachlan<vector>(),
      [&](const vector& q, vector& force) { (*spring)(q, force, 0); }, 1e-10);
  check(
      odeint::velocity_verlet<vector>(),
      [&](const vector& q, const vector& /*p*/, vector& force, double t) {
        (*spring)(q, force, t);
      },
      1e-4);
}

TEST_P(Odeint, ItsControllerRejectsNan) {
  const auto model = scalar_problem<double>(ctx(), problem::power_decay);
  auto stepper = odeint::make_controlled<odeint::runge_kutta_dopri5<vector>>(1e-6, 1e-6);
  vector y(ctx(), {1.0});
  double t = 0;
  double dt = 10;
  EXPECT_EQ(stepper.try_step(std::ref(*model), y, t, dt), odeint::fail);
  EXPECT_EQ(y.at(0), 1);
}

TEST_P(Odeint, AStepperReusedElsewhereIsRefused) {
  odeint::runge_kutta4<vector> stepper;
  const auto step = [&](const context& where, index_t size) {
    vector y(where, size);
    stepper.do_step(std::ref(*scalar_problem<double>(where, problem::constant, size)), y, 0.0, 0.1);
  };
  step(ctx(), 2);
  EXPECT_REFUSED("has 2 values, but the model has 3", step(ctx(), 3));
  EXPECT_REFUSED("another context", step(context(GetParam()), 2));
}

template <class Stepper>
void expect_solves(const context& ctx, const Stepper& stepper, double tolerance) {
  const auto model = scalar_problem<double>(ctx, problem::riccati);
  model->set("from", 0);
  model->set("to", 3.05);
  for (const time_span span : {time_span{0, 3.05}, time_span{3.05, 0}}) {
    vector y(ctx, {1 / (2 + std::sin(span.start))});
    const auto result =
        solve(stepper, *model, y, span, {.dt = 0.02, .rtol = 1e-10, .save_every = 0.41});
    ASSERT_EQ(result.times.size(), 9U);
    for (int k = 0; k < 9; ++k)
      EXPECT_NEAR(result.states[k][0], 1 / (2 + std::sin(result.times[k])), tolerance);
  }
}

TEST_P(Odeint, EachKindOfStepperCanBeHandedToSolve) {
  expect_solves(ctx(), odeint::adams_bashforth_moulton<5, vector>(), 1e-8);
  expect_solves(ctx(), odeint::runge_kutta_cash_karp54<vector>(), 1e-8);
  expect_solves(ctx(), odeint::make_controlled<odeint::runge_kutta_dopri5<vector>>(1e-10, 1e-10),
                1e-8);
  expect_solves(ctx(), odeint::make_dense_output<odeint::runge_kutta_dopri5<vector>>(1e-10, 1e-10),
                1e-8);
  expect_solves(ctx(), odeint::bulirsch_stoer_dense_out<vector>(1e-10, 1e-10, 1, 1, 0, true), 1e-8);
  expect_solves(ctx(), odeint::dense_output_runge_kutta<odeint::euler<vector>>(), 1e-2);
}

TEST_P(Odeint, SolveIgnoresAStepperHistory) {
  const auto model = scalar_problem<double>(ctx(), problem::linear);
  odeint::adams_bashforth_moulton<5, vector> used;
  vector y(ctx(), {7.0});
  for (int step = 0; step < 6; ++step) used.do_step(std::ref(*model), y, 0.0, 0.5);
  y.assign(std::vector{1.0});
  solve(used, *model, y, {0, 1}, {.dt = 0.01});
  EXPECT_NEAR(y.at(0), std::exp(1.0), 1e-9);
}

// Rhodes has its own control of the order, and its own pairing of the Adams steppers.
TEST_P(Odeint, TheBuiltInMethodsTakeTheStepsOfOdeints) {
  plain_kuramoto given(20);
  auto model = given.model(ctx());
  const auto expect_same = [&](const auto& stepper, solve_options options, method which) {
    vector theirs(ctx(), given.start);
    vector ours = theirs;
    const auto expected = solve(stepper, model, theirs, {0, 30}, options);
    options.method = which;
    const auto found = solve(model, ours, {0, 30}, options);
    EXPECT_EQ(ours.to_host(), theirs.to_host()) << options.rtol;
    EXPECT_EQ(found.rejections, expected.rejections);
    return found.rejections;
  };
  expect_same(odeint::adams_bashforth_moulton<4, vector>(), {.dt = 0.1},
              method::adams_bashforth_moulton);
  index_t rejections = 0;
  for (int power = 0; power < 15; ++power) {
    const double allowed = 1e-2 / std::pow(7, power);
    for (const double first : {1e-3, 10.0}) {
      rejections +=
          expect_same(odeint::bulirsch_stoer<vector>(allowed, allowed, 1, 0),
                      {.dt = first, .rtol = allowed, .atol = allowed}, method::bulirsch_stoer);
    }
  }
  EXPECT_GT(rejections, 20);
}

// With a tolerance that accepts anything, the first step stops at the first extrapolation.
TEST_P(Odeint, BulirschStoerExtrapolatesToFourthOrder) {
  const auto model = scalar_problem<double>(ctx(), problem::riccati);
  const auto local_error = [&](double dt) {
    vector y(ctx(), {1 / (2 + std::sin(1.0))});
    solve(*model, y, {1, 1 + dt}, {.method = method::bulirsch_stoer, .dt = dt, .rtol = 1});
    return std::abs(y.at(0) - 1 / (2 + std::sin(1 + dt)));
  };
  EXPECT_NEAR(std::log2(local_error(0.04) / local_error(0.02)), 5, 0.3);
}

}  // namespace
}  // namespace rhodes::test
