#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/problems.hpp"

#include <rhodes/integrators/steppers/fast_stepping.hpp>

namespace rhodes::test {
namespace {

RHODES_ROUTE_SUITE(Fixed, true);
RHODES_DEVICE_SUITE(Direct);

TEST_P(Fixed, EndsExactlyWithNoStepToSpare) {
  const auto model = scalar_problem<double>(ctx(), problem::constant);
  model->set("from", 0);
  for (const auto& [end, steps] : {std::pair{2.3, 23}, {3.0, 30}, {0.1, 1}, {0.05, 1}, {0.35, 4}}) {
    model->set("to", end);
    state<double> y(ctx(), {0.0});
    const auto result = solve(*model, y, {0, end}, routed({.method = method::rk4, .dt = 0.1}));
    EXPECT_EQ(result.steps, steps);
    // The look at stability takes up to three.
    EXPECT_EQ(result.evaluations / 4, steps);
    EXPECT_EQ(result.path, GetParam().path);
    EXPECT_NEAR(y.at(0), end, 1e-14);
  }
}

TEST_P(Fixed, TakesAShortLastStepInFloat) {
  const auto model = scalar_problem<float>(ctx(), problem::linear);
  model->set("to", 1);
  state<float> y(ctx(), {1.0F});
  EXPECT_EQ(solve(*model, y, {0, 1}, routed({.method = method::rk4, .dt = 0.3})).steps, 4);
  EXPECT_NEAR(y.at(0), std::exp(1.0), 2e-4);
}

TEST_P(Fixed, SavesBothEndsOfOneStepAndTheStartOfNone) {
  const auto model = scalar_problem<double>(ctx(), problem::constant);
  state<double> y(ctx(), {0.0});
  const solve_options options = routed({.method = method::euler, .dt = 0.5, .save_every = 0.5});
  EXPECT_EQ(solve(*model, y, {1, 1.5}, options).states,
            (std::vector<std::vector<double>>{{0}, {0.5}}));
  const auto none = solve(*model, y, {2, 2}, options);
  EXPECT_EQ(none.times, std::vector<double>{2});
  EXPECT_EQ(none.steps, 0);
}

TEST_P(Fixed, SavesBetweenStepsAreAccurateAndChangeNothing) {
  const auto model = scalar_problem<double>(ctx(), problem::forced, 3);
  for (const method which : {method::euler, method::rk4}) {
    state<double> plain(ctx(), 3, 1);
    state<double> saved = plain;
    solve(*model, plain, {0, 5.0005}, routed({.method = which, .dt = 0.01}));
    const auto result = solve(*model, saved, {0, 5.0005},
                              routed({.method = which, .dt = 0.01, .save_every = 0.377}));
    EXPECT_EQ(saved.to_host(), plain.to_host());
    ASSERT_EQ(result.times.size(), 15U);
    for (std::size_t k = 0; k < 15; ++k) {
      EXPECT_NEAR(result.states[k][2], forced_solution(1, result.times[k]),
                  which == method::rk4 ? 1e-9 : 5e-3);
    }
  }
}

TEST_P(Fixed, NeverLeavesARandomInterval) {
  const auto model = scalar_problem<double>(ctx(), problem::constant);
  const random_sequence random{11};
  for (index_t trial = 0; trial < 40; ++trial) {
    const double start = 20 * random.normal(3 * trial);
    const double dt = 0.01 + random.uniform(3 * trial + 1);
    const double end = start + dt * std::round(40 * random.normal(3 * trial + 2)) / 2;
    model->set("from", std::min(start, end));
    model->set("to", std::max(start, end));
    state<double> y(ctx(), {0.0});
    solve(*model, y, {start, end}, routed({.method = method::rk4, .dt = dt}));
    EXPECT_NEAR(y.at(0), end - start, 1e-11);
  }
}

TEST_P(Fixed, BlowingUpLeavesTheVeryLastFiniteState) {
  const auto model = scalar_problem<double>(ctx(), problem::linear, 40);
  std::vector<double> start(40, 1e-100);
  start[37] = 1;
  state<double> y(ctx(), start);
  const solve_error failed =
      failure_of([&] { solve(*model, y, {0, 5000}, routed({.method = method::euler, .dt = 1})); });
  EXPECT_EQ(failed.cause(), ending::not_finite);
  EXPECT_EQ(failed.time(), 1023);
  EXPECT_EQ(y.at(37), 0x1p1023);
}

TEST_P(Fixed, FailsWhenFloatCannotResolveTheSteps) {
  const auto model = scalar_problem<float>(ctx(), problem::linear, 10);
  const solve_options options = routed({.method = method::euler, .dt = 1});
  state<float> y(ctx(), 10, 0.6F);
  model->set("p", -1e-4);
  solve(*model, y, {0, 1000}, options);
  EXPECT_NEAR(y.at(0), 0.6 * std::exp(-0.1), 1e-5);
  // Each step should take off 0.4 of a unit in the last place.
  y.assign(std::vector<float>(10, 0.6F));
  model->set("p", -3.95e-8);
  EXPECT_EQ(failure_of([&] { solve(*model, y, {0, 3000}, options); }).cause(), ending::unresolved);
}

TEST_P(Fixed, ClockIsExactPastTwoToThe31) {
  const auto model = scalar_problem<double>(ctx(), problem::cosine);
  const detail::tableau& euler = *detail::tableau_of(method::euler);
  auto way = detail::fused_stepping<double>(euler);
  if (GetParam().path == path::resident)
    way = detail::resident_stepping<double>(euler, {.reason = ""});
  if (GetParam().path == path::odeint) way = detail::odeint_stepping<double>(method::euler, {});
  index_t evaluations = 0;
  const auto stepper = way.fixed({model.get(), &evaluations});
  const index_t count = GetParam().path == path::odeint ? 1 : 200;
  const index_t first = (index_t{1} << 31) - count / 2;
  state<double> from(ctx(), 1);
  state<double> to(ctx(), 1);
  stepper->advance(from, to, {{0, 0.125, 1e12}, first, count});
  double expected = 0;
  for (index_t step = first; step < first + count; ++step)
    expected += std::cos(static_cast<double>(step) / 8) / 8;
  EXPECT_NEAR(to.at(0), expected, 1e-13);
}

TEST_P(Direct, SubclassGivesTheSameBitsWithAndWithoutGraphs) {
  for (const method which : {method::euler, method::rk4, method::dopri5}) {
    const solve_options options{
        .method = which, .dt = 1e-3, .fixed_step = true, .save_every = 0.333};
    state<double> launched(ctx(), 597, 1);
    state<double> replayed = launched;
    const auto counts = solve(*direct_forced(ctx(), 597, false), launched, {0, 1}, options);
    EXPECT_EQ(solve(*direct_forced(ctx(), 597, true), replayed, {0, 1}, options).evaluations,
              counts.evaluations);
    EXPECT_EQ(replayed.to_host(), launched.to_host());
    EXPECT_NEAR(replayed.at(596), forced_solution(1, 1), which == method::euler ? 1e-3 : 1e-13);
  }
}

}  // namespace
}  // namespace rhodes::test
