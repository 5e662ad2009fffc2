// Stepping by hand, progress, and the loops that stay on the GPU.
#include "support/devices.hpp"
#include "support/plain_kuramoto.hpp"

#include <rhodes/integrators/integrator.hpp>
#include <rhodes/models/gray_scott.hpp>

#include <algorithm>

namespace rhodes::test {
namespace {

RHODES_ALL_ROUTES_SUITE(Integrator);
using AdaptiveOnGpu = on_gpu;

TEST_P(Integrator, GoesOnAfterTheStateAndParametersChange) {
  for (const method which : {method::dopri5, method::rk4}) {
    const auto model = scalar(problem::linear);
    state<double> y(ctx(), {1.0});
    integrator<double> stepper(*model, y, 1, routed({.method = which, .dt = 0.003, .rtol = 1e-10}));
    EXPECT_EQ(stepper.advance_to(2), ending::reached);
    EXPECT_NEAR(y.at(0), std::exp(1.0), 1e-8);
    const index_t steps = stepper.statistics().steps;
    model->set("p", -2);
    stepper.advance_to(2.5);
    EXPECT_NEAR(y.at(0), 1, 1e-8);
    y = state<double>(ctx(), {3.0});
    stepper.advance_to(2.5);
    stepper.advance_to(2);
    EXPECT_NEAR(y.at(0), 3 * std::exp(1.0), 1e-8);
    EXPECT_EQ(stepper.time(), 2);
    EXPECT_GT(stepper.statistics().steps, steps);
    EXPECT_REFUSED("no saves", integrator<double>(*model, y, 0, {.save_every = 1}));
  }
}

TEST_P(Integrator, GoesOnAfterAFailure) {
  const auto model = scalar(problem::square);
  state<double> y(ctx(), {1.0});
  integrator<double> stepper(*model, y, 0, routed({}));
  EXPECT_NEAR(failure_of([&] { stepper.advance_to(2); }).time(), 1, 1e-4);
  const double start = stepper.time();
  y.assign(std::vector{-1.0});
  stepper.advance_to(start + 1);
  EXPECT_NEAR(y.at(0), -0.5, 1e-5);
}

TEST_P(Integrator, ACallbackSeesProgressAndCancels) {
  for (const method which : {method::dopri5, method::rk4}) {
    std::vector<double> fractions;
    const auto twice = [&](const progress& now) {
      fractions.push_back(now.fraction);
      return fractions.size() < 2;
    };
    state<double> y(ctx(), {1.0});
    const auto result =
        solve(*scalar(problem::forced), y, {0, 1e6},
              routed({.method = which, .dt = 0.01, .rtol = 1e-9, .on_progress = twice}));
    EXPECT_EQ(result.ending, ending::cancelled);
    ASSERT_EQ(fractions.size(), 2U);
    EXPECT_GT(fractions[1], fractions[0]);
    EXPECT_EQ(fractions[1], result.time / 1e6);
    EXPECT_NEAR(y.at(0), forced_solution(1, result.time), 1e-7);
  }
}

TEST_P(Integrator, NoSaveIsAheadOfACancelledSolve) {
  const auto result = solve(*scalar(problem::forced), state<double>(ctx(), {1.0}), {0, 100},
                            routed({.save_every = 1e-3, .on_progress = [](const progress& now) {
                                      return now.time < 0.5;
                                    }}));
  EXPECT_EQ(result.ending, ending::cancelled);
  EXPECT_TRUE(std::ranges::is_sorted(result.times));
  EXPECT_EQ(result.times.back(), result.time);
}

// `make` gives the same model in any context. Says how the GPU took it.
std::string expect_as_on_cpu(const context& gpu, const auto& make, const std::vector<double>& start,
                             const solve_options& options, path way) {
  const auto run = [&](const context& ctx, path wanted) {
    auto model = make(ctx);
    solve_options routed = options;
    routed.path = wanted;
    return solve(model, state<double>(ctx, start), {0, 2}, routed);
  };
  const auto expected = run(context(device::cpu), path::fused);
  const auto found = run(gpu, way);
  EXPECT_NEAR(found.steps, expected.steps, 1);
  EXPECT_NEAR(found.rejections, expected.rejections, 1);
  EXPECT_GT(found.rejections, 0);
  for (std::size_t k = 0; k < expected.states.size(); ++k)
    EXPECT_LT(largest_difference(found.states.at(k), expected.states[k]), 1e-7);
  EXPECT_EQ(run(gpu, way).states, found.states);
  return found.reason;
}

TEST_F(AdaptiveOnGpu, LoopsInAKernelOrAGraphAsTheHostDoes) {
  for (const index_t nodes : {598, 20'002}) {
    const plain_kuramoto given(nodes);
    const auto make = [&](const context& ctx) { return given.model(ctx); };
    for (const method which : {method::dopri5, method::bs3, method::cash_karp, method::dop853}) {
      SCOPED_TRACE(detail::text(nodes, " nodes by ", name_of(which)));
      const solve_options options{
          .method = which, .dt = 1, .rtol = 1e-8, .save_at = {0.7, 0.701, 2}};
      EXPECT_TRUE(expect_as_on_cpu(ctx(), make, given.start, options, path::fused)
                      .ends_with("loop in a graph"));
      if (which == method::cash_karp || which == method::dop853) continue;
      EXPECT_TRUE(expect_as_on_cpu(ctx(), make, given.start, options, path::automatic)
                      .starts_with("the network fits"));
    }
  }
  const auto spots = [](const context& ctx) {
    return models::gray_scott<double>(ctx, {.x = {97}, .y = {43}}, {});
  };
  EXPECT_TRUE(expect_as_on_cpu(ctx(), spots, random_values(2 * 97 * 43, 1),
                               {.dt = 2, .rtol = 1e-8, .save_at = {1, 2}}, path::automatic)
                  .ends_with("loop in a graph"));
}

TEST_F(AdaptiveOnGpu, TheHostCanTurnTheLoopWithTheSameBits) {
  const auto run = [&] {
    state<double> y(ctx(), 1000, 1);
    const auto result =
        solve(*direct_forced(ctx(), 1000, true), y, {0, 5}, {.rtol = 1e-10, .save_at = {2}});
    EXPECT_NEAR(y.at(999), forced_solution(1, 5), 1e-8);
    return std::tuple(y.to_host(), result.states, result.steps, result.evaluations);
  };
  const auto usual = run();
  constexpr const char* variable = "RHODES_GRAPH_LOOPS";
  const bool is_given = std::getenv(variable) != nullptr;
  setenv(variable, "0", 0);
  EXPECT_EQ(run(), usual);
  if (!is_given) unsetenv(variable);
}

TEST_F(AdaptiveOnGpu, AGraphReturnsToTheHostOnceInManySteps) {
  // The host also reviews the default atol.
  for (const auto& [atol, steps] : {std::pair{std::optional(1e-9), 100}, {std::nullopt, 20}}) {
    int returns = 0;
    const auto count = [&returns](const progress& /*now*/) { return ++returns > 0; };
    state<double> y(ctx(), 1000, 1);
    const auto result = solve(*direct_forced(ctx(), 1000, true), y, {0, 100},
                              {.rtol = 1e-10, .atol = atol, .on_progress = count});
    EXPECT_NEAR(y.at(999), forced_solution(1, 100), 1e-8);
    EXPECT_LT(returns, result.steps / steps);
  }
}

}  // namespace
}  // namespace rhodes::test
