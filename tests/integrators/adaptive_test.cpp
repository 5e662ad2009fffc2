#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/problems.hpp"

#include <numbers>

namespace rhodes::test {
namespace {

class Adaptive : public on_each_route {
 protected:
  /// Calls `check` with `options` for each adaptive method that this route has.
  static void for_each_method(solve_options options,
                              const std::function<void(const solve_options&)>& check) {
    for (const method which : {method::cash_karp, method::dopri5, method::tsit5, method::dop853,
                               method::fehlberg78, method::bulirsch_stoer}) {
      if (!has(which)) continue;
      SCOPED_TRACE(name_of(which));
      options.method = which;
      check(routed(options));
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Adaptive, ::testing::ValuesIn(all_routes()), name_route);

// The orbit and its period are from Hairer, Norsett and Wanner, II.0.
TEST_P(Adaptive, ArenstorfOrbitCloses) {
  const std::vector<double> start{0.994, 0, 0, -2.00158510637908252240537862224};
  for_each_method({.rtol = 1e-10, .atol = 1e-10}, [&](const solve_options& options) {
    state<double> x(ctx(), start);
    const auto result = solve(*arenstorf_orbit(ctx(), GetParam().in_thread), x,
                              {0, 17.0652165601579625588917206249}, options);
    EXPECT_LT(largest_difference(x.to_host(), start), 1e-5);
    EXPECT_LT(result.evaluations, 8000);
  });
}

TEST_P(Adaptive, RejectsATrialThatGivesNan) {
  for_each_method({.dt = 10, .rtol = 1e-9, .atol = 1e-12}, [&](const solve_options& options) {
    state<double> y(ctx(), {1.0});
    EXPECT_GT(solve(*scalar(problem::power_decay), y, {0, 10}, options).rejections, 0);
    EXPECT_NEAR(y.at(0), 1.0 / 36, 1e-9);
  });
}

TEST_P(Adaptive, BlowingUpIsAnErrorNearTheSingularity) {
  for_each_method({}, [&](const solve_options& options) {
    state<double> y(ctx(), {1.0});
    const auto model = scalar(problem::square);
    EXPECT_NEAR(failure_of([&] { solve(*model, y, {0, 2}, options); }).time(), 1, 1e-4);
    EXPECT_TRUE(std::isfinite(y.at(0)));
    EXPECT_GT(y.at(0), 1e6);
  });
}

TEST_P(Adaptive, NanFromTheStartIsAnErrorThatKeepsTheState) {
  for_each_method({}, [&](const solve_options& options) {
    state<double> y(ctx(), {-1.0});
    const auto model = scalar(problem::power_decay);
    EXPECT_EQ(failure_of([&] { solve(*model, y, {1, 2}, options); }).time(), 1);
    EXPECT_EQ(y.at(0), -1);
  });
}

template <real T>
double time_of_reaching_the_bound(const any_scalar<T>& model, const solve_options& options) {
  state<T> y((*model).context(), 1, 1000);
  const solve_error failed = failure_of([&] { solve(*model, y, {0, 2}, options); });
  EXPECT_EQ(failed.cause(), ending::not_finite);
  return failed.time();
}

TEST_P(Adaptive, StopsAtTheEdgeOfTheDomain) {
  const double exact = 2 - 2 * std::log(2.0);
  EXPECT_NEAR(time_of_reaching_the_bound(scalar(problem::bounded), routed({.rtol = 1e-10})), exact,
              1e-3);
  EXPECT_NEAR(time_of_reaching_the_bound(scalar<float>(problem::bounded), routed({})), exact, 0.1);
}

TEST_P(Adaptive, FailsWhenFloatFreezes) {
  const auto model = scalar<float>(problem::linear);
  model->set("p", -4e-8);
  state<float> y(ctx(), {0.6F});
  EXPECT_EQ(failure_of([&] { solve(*model, y, {0, 3100}, routed({.max_step = 1})); }).cause(),
            ending::unresolved);
}

TEST_P(Adaptive, RunsBackwardsWithSavesAndStaysInsideTheInterval) {
  const auto model = scalar(problem::constant);
  model->set("p", -2 * std::numbers::pi / 35);
  model->set("from", -23.8);
  model->set("to", 0);
  for_each_method({.save_every = 0.7}, [&](const solve_options& options) {
    state<double> y(ctx(), {0.0});
    const auto result = solve(*model, y, {0, -23.8}, options);
    EXPECT_NEAR(y.at(0), 4.27256601, 1e-8);
    ASSERT_EQ(result.times.size(), 35U);
    EXPECT_EQ(result.times.back(), -23.8);
    EXPECT_NEAR(result.states[17][0], 4.27256601 / 2, 1e-8);
  });
}

// Fehlberg's own estimate is zero here, whatever the step.
TEST_P(Adaptive, IntegratesAFunctionOfTimeAlone) {
  for_each_method({.rtol = 1e-8, .atol = 1e-8}, [&](const solve_options& options) {
    state<double> y(ctx(), {0.0});
    solve(*scalar(problem::cosine), y, {0, 50}, options);
    EXPECT_NEAR(y.at(0), std::sin(50.0), 2e-6);
  });
}

TEST_P(Adaptive, WithAMaxStepSavesDoNotChangeTheSteps) {
  const auto model = scalar(problem::forced);
  for_each_method({.rtol = 1e-9, .max_step = HUGE_VAL}, [&](solve_options options) {
    state<double> plain(ctx(), 1, 1);
    state<double> saved = plain;
    const index_t steps = solve(*model, plain, {0, 5}, options).steps;
    options.save_at = {0, 1e-3, 0.31, 0.32, 4.9};
    const auto result = solve(*model, saved, {0, 5}, options);
    EXPECT_EQ(result.steps, steps);
    EXPECT_EQ(saved.to_host(), plain.to_host());
    ASSERT_EQ(result.times, options.save_at);
    for (int k = 0; k < 5; ++k)
      EXPECT_NEAR(result.states[k][0], forced_solution(1, result.times[k]), 2e-8);
  });
}

TEST_P(Adaptive, KeepsToItsStepLimits) {
  const auto line = scalar(problem::constant);
  const auto curve = scalar(problem::forced);
  state<double> y(ctx(), {0.0});
  EXPECT_EQ(solve(*line, y, {0, 1}, routed({.min_step = 0.7})).steps, 2);
  EXPECT_EQ(solve(*line, y, {0, 1}, routed({.dt = 1, .max_step = 0.125})).steps, 8);
  EXPECT_EQ(solve(*line, y, {1, 1}, routed({.save_every = 1})).times, std::vector<double>{1});
  EXPECT_NEAR(y.at(0), 2, 1e-14);
  EXPECT_EQ(failure_of([&] {
              solve(*curve, y, {0, 9}, routed({.rtol = 1e-12, .min_step = 0.7}));
            }).cause(),
            ending::step_too_small);
  EXPECT_EQ(failure_of([&] { solve(*curve, y, {0, 9}, routed({.max_steps = 3})); }).cause(),
            ending::too_many_steps);
}

TEST_P(Adaptive, WorksInFloatAndWithNoAbsoluteTolerance) {
  for_each_method({.rtol = 1e-5, .atol = 0}, [&](const solve_options& options) {
    for (const float start : {0.5F, 0.0F}) {
      state<float> y(ctx(), {start});
      solve(*scalar<float>(problem::riccati), y, {0, 4}, options);
      EXPECT_NEAR(y.at(0), 2 * start / (2 + std::sin(4.0)), 4e-4 * start);
    }
  });
}

TEST_P(Adaptive, NoStepCrossesATimeToStopAt) {
  for_each_method({.save_at = {0.7, 1}, .stop_at = {9, 0.7, 0.7}},
                  [&](const solve_options& options) {
                    state<double> y(ctx(), {0.0});
                    const auto result = solve(*scalar(problem::switched), y, {0, 2}, options);
                    EXPECT_EQ(result.rejections, 0);
                    EXPECT_NEAR(result.states.at(0)[0], 0.7, 1e-14);
                    EXPECT_NEAR(y.at(0), -0.6, 1e-14);
                  });
}

TEST_P(Adaptive, AnAngleKeepsItsToleranceAfterManyTurns) {
  const auto error = [&](const std::vector<std::string>& angles) {
    state<double> y(ctx(), {1e6});
    solve(*scalar(problem::cosine), y, {0, 30}, routed({.angles = angles}));
    return std::abs(y.at(0) - 1e6 - std::sin(30.0));
  };
  EXPECT_GT(error({}), 1e-3);
  EXPECT_LT(error({"x"}), 3e-5);
  EXPECT_REFUSED("no field", error({"phase"}));
}

TEST_P(Adaptive, EachComponentHasItsOwnTolerance) {
  const auto model = arenstorf_orbit(ctx(), GetParam().in_thread);
  const auto steps = [&](const std::vector<double>& atols) {
    state<double> x(ctx(), {0.994, 0, 0, -2.0});
    return solve(*model, x, {0, 1}, routed({.rtol = 0, .atol = 1e-10, .atols = atols})).steps;
  };
  EXPECT_EQ(steps({1e-10, 1e-10, 1e-10, 1e-10}), steps({}));
  EXPECT_LT(steps({1e-10, 1e-10, 1, 1}), 0.7 * steps({}));
  EXPECT_GT(steps({1e-10, 1e-10, 1, 1}), 3 * steps({1e-4, 1e-4, 1, 1}));
  EXPECT_REFUSED("atols", steps({1, 1, 1}));
}

TEST_P(Adaptive, SaysWhenItRunsOutOfStepsOnAStiffProblem) {
  const auto model = scalar(problem::linear);
  const auto message = [&](double rate) {
    model->set("p", rate);
    state<double> y(ctx(), {1.0});
    return std::string(failure_of([&] {
                         solve(*model, y, {0, 100}, routed({.rtol = 1e-10, .max_steps = 500}));
                       }).what());
  };
  EXPECT_NE(message(-1e6).find("stiff there: try the method rosenbrock"), std::string::npos);
  EXPECT_EQ(message(1).find("stiff"), std::string::npos);
}

}  // namespace
}  // namespace rhodes::test
