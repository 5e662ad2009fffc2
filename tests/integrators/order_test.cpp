// Every method's order of convergence, on a nonlinear problem that depends on time.
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace rhodes::test {
namespace {

RHODES_ALL_ROUTES_SUITE(Order);
RHODES_DEVICE_SUITE(OwnTableau);

double exact(double t) { return 1 / (2 + std::sin(t)); }

// The largest error over eight times, so that a zero of the error at one of them cannot mislead.
double largest_error(rhs<double>& model, time_span span, solve_options options) {
  state<double> y(model.context(), {exact(span.start)});
  options.save_every = std::abs(span.end - span.start) / 8;
  double largest = 0;
  solve(model, y, span, options, [&](const snapshot<double>& saved) {
    largest = max(largest, std::abs(saved.to_host()[0] - exact(saved.time())));
  });
  return largest;
}

double order_of(rhs<double>& model, time_span span, solve_options options, double dt) {
  options.fixed_step = true;
  options.dt = dt;
  const double coarse = largest_error(model, span, options);
  options.dt = dt / 2;
  return std::log2(coarse / largest_error(model, span, options));
}

struct expectation {
  method which;
  double order;
  double dt;
};

bool takes(const route& way, method which, bool otherwise) {
  if (which == method::rkc) return way.path == path::fused;
  if (which == method::rosenbrock) return way.path == path::fused || way.in_thread;
  return otherwise;
}

TEST_P(Order, OfEachMethod) {
  const auto model = scalar(problem::riccati);
  for (const auto& [which, order, dt] : {expectation{method::euler, 1, 1.0 / 64},
                                         {method::rkc, 2, 1.0 / 64},
                                         {method::heun, 2, 1.0 / 256},
                                         {method::sra1, 2, 1.0 / 256},
                                         {method::bs3, 3, 1.0 / 64},
                                         {method::ssprk3, 3, 1.0 / 64},
                                         {method::rk4, 4, 1.0 / 32},
                                         {method::low_storage, 4, 1.0 / 32},
                                         {method::rosenbrock, 4, 1.0 / 8},
                                         {method::cash_karp, 5, 1.0 / 16},
                                         {method::dopri5, 5, 1.0 / 32},
                                         {method::tsit5, 5, 1.0 / 32},
                                         {method::fehlberg78, 8, 1.0 / 4},
                                         {method::dop853, 8, 1.0 / 4},
                                         {method::adams_bashforth_moulton, 4, 1.0 / 128}}) {
    if (!takes(GetParam(), which, has(which))) continue;
    for (const time_span span : {time_span{0, 4}, time_span{4, 0}})
      EXPECT_NEAR(order_of(*model, span, routed({.method = which}), dt), order, 0.1 * order)
          << name_of(which);
  }
}

// Within one step, an interpolant of order p has an error of order p + 1.
TEST_P(Order, OfEachInterpolant) {
  const auto model = scalar(problem::riccati);
  for (const expectation& each : {expectation{method::rkc, 2, 0.04},
                                  {method::bs3, 3, 0.04},
                                  {method::rosenbrock, 3, 0.04},
                                  {method::dopri5, 4, 0.05},
                                  {method::tsit5, 4, 0.05},
                                  {method::cash_karp, 5, 0.2},
                                  {method::dop853, 7, 0.4}}) {
    if (!takes(GetParam(), each.which, has(each.which))) continue;
    const auto error = [&](double dt) {
      state<double> y(ctx(), {exact(4)});
      const auto result =
          solve(*model, y, {4, 4 + dt},
                routed({.method = each.which, .dt = dt, .rtol = 1, .save_at = {4 + 0.4 * dt}}));
      EXPECT_EQ(result.steps, 1);
      return std::abs(result.states.at(0)[0] - exact(4 + 0.4 * dt));
    };
    EXPECT_NEAR(std::log2(error(each.dt) / error(each.dt / 2)), each.order + 1, 0.1 * each.order)
        << name_of(each.which);
  }
}

TEST_P(Order, TheErrorFollowsTheToleranceBothWays) {
  const auto model = scalar(problem::riccati);
  for (const method which :
       {method::bs3, method::cash_karp, method::dopri5, method::tsit5, method::dop853,
        method::fehlberg78, method::bulirsch_stoer, method::rosenbrock}) {
    if (!takes(GetParam(), which, has(which))) continue;
    for (const double tolerance : {1e-5, 1e-8, 1e-11}) {
      const solve_options options = routed({.method = which, .rtol = tolerance, .atol = tolerance});
      EXPECT_LT(largest_error(*model, {0, 7}, options), 50 * tolerance) << name_of(which);
      EXPECT_LT(largest_error(*model, {7, 0}, options), 50 * tolerance) << name_of(which);
    }
  }
}

TEST_P(OwnTableau, TakesFixedAndAdaptiveSteps) {
  const butcher_tableau three_eighths{
      4, {{1.0 / 3}, {-1.0 / 3, 1}, {1, -1, 1}}, {0.125, 0.375, 0.375, 0.125}};
  const butcher_tableau heun_euler{2, {{1}}, {0.5, 0.5}, {1, 0}};
  const std::unique_ptr<rhs<double>> models[] = {scalar_problem<double>(ctx(), problem::riccati),
                                                 scalar_system<double>(ctx(), problem::riccati)};
  for (const auto& model : models) {
    EXPECT_NEAR(order_of(*model, {0, 4}, {.tableau = three_eighths}, 1.0 / 32), 4, 0.4);
    EXPECT_NEAR(order_of(*model, {0, 4}, {.tableau = heun_euler}, 1.0 / 64), 2, 0.2);
    EXPECT_LT(largest_error(*model, {0, 4}, {.tableau = heun_euler}), 1e-5);
  }
}

TEST_P(OwnTableau, IsRefusedIfItIsFaulty) {
  const auto with = [&](const butcher_tableau& own) {
    largest_error(*scalar_problem<double>(ctx(), problem::riccati), {0, 1},
                  {.tableau = own, .dt = 0.1});
  };
  EXPECT_REFUSED("order", with({3, {{1}}, {0.5, 0.5}}));
  EXPECT_REFUSED("order", with({2, {{0.9}}, {0.5, 0.5}}));
  EXPECT_REFUSED("row", with({2, {{1, 0}}, {0.5, 0.5}}));
  EXPECT_REFUSED("holds nan", with({2, {{NAN}}, {0.5, 0.5}}));
  EXPECT_REFUSED("has 0 numbers", with({1, {}, {}}));
}

}  // namespace
}  // namespace rhodes::test
