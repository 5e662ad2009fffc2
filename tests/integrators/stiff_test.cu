// The published values are those of the test sets of Hairer and Wanner, and of Bari.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/diffusion.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/robertson.hpp>
#include <rhodes/models/van_der_pol.hpp>
#include <rhodes/rhs/network/generators.hpp>
#include <rhodes/rhs/system.hpp>

#include <numbers>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Stiff);

TEST_P(Stiff, RobertsonReachesThePublishedValues) {
  models::robertson<double> model(ctx());
  const double published[] = {2.083340149701255e-8, 8.333360770334713e-14, 0.9999999791665050};
  for (const path way : {path::resident, path::fused}) {
    state<double> x(ctx(), {1, 0, 0});
    const auto result = solve(
        model, x, {0, 1e11},
        {.method = method::rosenbrock, .rtol = 1e-8, .atols = {1e-16, 1e-22, 1e-10}, .path = way});
    for (int i = 0; i < 3; ++i) EXPECT_NEAR(x.at(i), published[i], 1e-6 * published[i]);
    EXPECT_LT(result.steps, 5000);
  }
}

TEST_P(Stiff, VanDerPolReachesThePublishedValues) {
  models::van_der_pol<double> model(ctx(), {.epsilon = 1e-6});
  for (const path way : {path::resident, path::fused}) {
    state<double> x(ctx(), {2, 0});
    solve(model, x, {0, 2},
          {.method = method::rosenbrock, .rtol = 1e-8, .atol = 1e-8, .path = way});
    EXPECT_LT(largest_difference(x.to_host(), std::vector{1.706167732170483, -0.8928097010247975}),
              1e-7);
  }
}

TEST_P(Stiff, RosenbrockDampsAStiffModeInOneStep) {
  const auto model = scalar_system<double>(ctx(), problem::linear);
  model->set("p", -1e12);
  state<double> y(ctx(), {1.0});
  solve(*model, y, {0, 1}, {.method = method::rosenbrock, .dt = 1, .fixed_step = true});
  EXPECT_LT(std::abs(y.at(0)), 1e-10);
}

// Prothero and Robinson's problem, solved by cos t; and a tank that fills from empty.
struct awkward_equations {
  static constexpr int size = 2;
  double rate = 1e6;

  void parameters(auto& visit) { visit("rate", rate); }

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> x, auto site) const {
    const double t = site.time();
    return {T(-rate) * (x[0] - T(cos(t))) - T(sin(t)), 1 - sqrt(x[1])};
  }
};

TEST_P(Stiff, RosenbrockKeepsItsToleranceWithinAStepAndAtAnInfiniteDerivative) {
  system_rhs<awkward_equations> model(ctx());
  for (const path way : {path::resident, path::fused}) {
    const auto result = solve(model, state<double>(ctx(), {1, 0}), {0, 20},
                              {.method = method::rosenbrock,
                               .atol = 1e-7,
                               .save_every = 0.05,
                               .stop_at = {0.3, 0.3 + 2e-16},
                               .path = way});
    for (std::size_t k = 0; k < result.times.size(); ++k)
      ASSERT_NEAR(result.states[k][0], std::cos(result.times[k]), 3e-6);
    const double root = std::sqrt(result.states[100][1]);
    EXPECT_NEAR(-2 * (root + std::log(1 - root)), 5, 1e-4);
  }
}

TEST_P(Stiff, FixedStepsOfRkcAreStableFromATinyState) {
  system_rhs<awkward_equations> model(ctx(), {.rate = 1000});
  state<double> x(ctx(), {1e-12, 1e-12});
  solve(model, x, {0, 0.1}, {.method = method::rkc, .dt = 0.1, .fixed_step = true});
  EXPECT_NEAR(x.at(0), 1, 1);
}

TEST_P(Stiff, AMemberOfABatchThatStartsAsNanFailsSoon) {
  const auto result =
      sweep(*scalar_problem<double>(ctx(), problem::power_decay), members::grid({{"x", {1, -1}}}),
            state<double>(ctx(), 1), {0, 10}, {.method = method::rosenbrock, .max_steps = 1000});
  EXPECT_NEAR(result.final_state(0)[0], 1.0 / 36, 1e-6);
  EXPECT_EQ(result.reports()[1].ending, ending::not_finite);
}

// Diffusion along a rod whose ends are held at zero, and a value that may blow up.
template <int N>
struct rod_equations {
  static constexpr int size = N + 1;
  double rate = 1;
  double growth = 0;

  void parameters(auto& visit) {
    visit("rate", rate);
    visit("growth", growth);
  }

  template <class T>
  RHODES_FN vec<T, size> derivative(vec<T, size> x, auto /*site*/) const {
    vec<T, size> slope;
    for (int i = 0; i < N; ++i)
      slope[i] = T(rate) * ((i > 0 ? x[i - 1] : T(0)) - 2 * x[i] + (i + 1 < N ? x[i + 1] : T(0)));
    slope[N] = T(growth) * x[N] * x[N];
    return slope;
  }
};

template <int N>
void sweep_rods(const context& ctx) {
  const double turn = std::numbers::pi / (N + 1);
  std::vector<double> start(N + 1, 1);
  for (int i = 0; i < N; ++i) start[i] = std::sin(turn * (i + 1)) + std::sin(N * turn * (i + 1));
  system_rhs<rod_equations<N>> model(ctx);
  const members all = members::table({{"rate", {10, 30, 1e8, 10}}, {"growth", {-1, 0, -3, 2}}});
  const auto run = [&](index_t chunk) {
    return sweep(model, all, state<double>(ctx, start), {0, 1},
                 {.method = method::rosenbrock, .rtol = 1e-7, .save_at = {0.4}}, {.chunk = chunk});
  };
  const auto result = run(0);
  EXPECT_EQ(result.chunks, 1);
  for (int member = 0; member < 3; ++member) {
    const double decay = 4 * all.axes()[0].value_of(member) * std::pow(std::sin(turn / 2), 2);
    EXPECT_NEAR(result.saved(member, 0)[2], std::exp(-0.4 * decay) * std::sin(3 * turn), 1e-6);
    EXPECT_NEAR(result.final_state(member)[N], 1 / (1 - all.axes()[1].value_of(member)), 1e-6);
    EXPECT_LT(result.reports()[member].steps, 500);
  }
  EXPECT_EQ(result.failure_count(), 1);
  EXPECT_NEAR(result.reports()[3].time, 0.5, 1e-5);
  EXPECT_EQ(run(3).final_states(), result.final_states());
}

TEST_P(Stiff, RosenbrockSweepsInAThreadAndWithTheBatchedFactorisation) {
  sweep_rods<4>(ctx());
  sweep_rods<19>(ctx());
}

TEST_P(Stiff, BothMethodsSweepAStiffNetwork) {
  constexpr int nodes = 24;
  std::vector<double> start(nodes);
  const double turn = 2 * std::numbers::pi / nodes;
  for (int i = 0; i < nodes; ++i) start[i] = 1 + std::cos(turn * i) + i % 2;
  models::diffusion<double> model(ctx(), ring_graph(nodes), {});
  const sweep_axis rates("diffusivity", {20, 1e4});
  for (const method which : {method::rosenbrock, method::rkc}) {
    const auto result = sweep(model, members::grid({rates}), state<double>(ctx(), start), {0, 1},
                              {.method = which});
    for (int member = 0; member < 2; ++member) {
      const double decay = 4 * rates.value_of(member) * std::pow(std::sin(turn / 2), 2);
      EXPECT_NEAR(result.final_state(member)[0], 1.5 + std::exp(-decay), 1e-4) << name_of(which);
      EXPECT_LT(result.reports()[member].steps, 600);
    }
  }
}

template <real T>
void diffuse_with_rkc(const context& ctx) {
  const grid cells{.x = {128}, .y = {96}};
  const double turn = 2 * std::numbers::pi / 128;
  const auto at = [&](double t) {
    return cells.sample<T>([&](double x) {
      return 1 + std::exp(-4 * std::pow(std::sin(turn / 2), 2) * t) * std::sin(turn * x);
    });
  };
  models::heat<T> model(ctx, cells, {});
  state<T> x(ctx, at(0));
  const auto result = solve(model, x, {0, 1000},
                            {.method = method::rkc, .rtol = 1e-5, .atol = 1e-5, .save_at = {333}});
  EXPECT_LT(largest_difference(result.states[0], at(333)), 3e-4);
  EXPECT_LT(largest_difference(x.to_host(), at(1000)), 3e-4);
  // Euler's method needs 4000 to be stable at all.
  EXPECT_LT(result.evaluations, 2500);
}

TEST_P(Stiff, RkcDiffusesWithFewEvaluations) {
  diffuse_with_rkc<double>(ctx());
  diffuse_with_rkc<float>(ctx());
}

TEST_P(Stiff, BlowingUpIsAnErrorAndALargeSystemIsRefused) {
  for (const method which : {method::rosenbrock, method::rkc}) {
    state<double> y(ctx(), {1.0});
    const auto model = scalar_problem<double>(ctx(), problem::square);
    EXPECT_NEAR(failure_of([&] { solve(*model, y, {0, 2}, {.method = which}); }).time(), 1, 1e-3);
    EXPECT_TRUE(std::isfinite(y.at(0)));
  }
  EXPECT_REFUSED("try rkc", solve(*direct_forced(ctx(), 5000, false), state<double>(ctx(), 5000),
                                  {0, 1}, {.method = method::rosenbrock}));
}

}  // namespace
}  // namespace rhodes::test
