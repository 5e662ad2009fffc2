#include "support/devices.hpp"
#include "support/plain_kuramoto.hpp"

#include <rhodes/models/observables.hpp>

#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>

#include <numbers>

namespace rhodes::test {
namespace {

RHODES_ROUTE_SUITE(Kuramoto, true);
RHODES_DEVICE_SUITE(KuramotoTransition);
using KuramotoOnGpu = on_gpu;

TEST_P(Kuramoto, MatchesOdeintOnAPlainLoopAndRepeatsItsBits) {
  for (const auto& [nodes, steps] : {std::pair{4, 1}, {1000, 150}, {1026, 150}, {100'000, 3}}) {
    const plain_kuramoto given(nodes);
    std::vector<double> expected = given.start;
    boost::numeric::odeint::runge_kutta4<std::vector<double>> stepper;
    for (int step = 0; step < steps; ++step) stepper.do_step(std::cref(given), expected, 0.0, 0.01);

    const solve_options options = routed({.method = method::rk4, .dt = 0.01});
    auto model = given.model(ctx());
    state<double> x(ctx(), given.start);
    state<double> again = x;
    solve(model, x, {0, 0.01 * steps}, options);
    solve(model, again, {0, 0.01 * steps}, options);
    EXPECT_LT(largest_difference(x.to_host(), expected), steps == 1 ? 4e-15 : 2e-12) << nodes;
    EXPECT_EQ(x.to_host(), again.to_host());

    auto single = given.model<float>(ctx());
    state<float> y(ctx(), std::vector<float>(given.start.begin(), given.start.end()));
    solve(single, y, {0, 0.01 * steps}, options);
    EXPECT_LT(largest_difference(y.to_host(), expected), 1e-3) << nodes;
  }
}

// The difference d of two oscillators obeys d' = (w1 - w0) - 2 K sin d.
TEST_P(Kuramoto, TwoOscillatorsLockAtTheKnownAngle) {
  const std::vector<double> omega{0, 1};
  models::kuramoto<double> model(ctx(), graph(2, {{0, 1}}, direction::undirected),
                                 {.omega = omega});
  state<double> x(ctx(), 2);
  solve(model, x, {0, 20}, routed({.method = method::rk4, .dt = 0.1}));
  EXPECT_NEAR(x.at(1) - x.at(0), std::numbers::pi / 6, 1e-12);
}

TEST(KuramotoOnCpu, GivesTheSameBitsOnAnyNumberOfThreads) {
  const plain_kuramoto given(40'000);
  const auto with_threads = [&](int threads) {
    const context ctx({.device = device::cpu, .threads = threads});
    auto model = given.model(ctx);
    state<double> x(ctx, given.start);
    solve(model, x, {0, 0.3});
    return x.to_host();
  };
  EXPECT_EQ(with_threads(1), with_threads(3));
}

TEST_F(KuramotoOnGpu, TakesTheFastestPathThatFitsAndAgreesWithTheCpu) {
  for (const auto& [nodes, expected] :
       {std::pair{1000, path::resident}, {20'000, path::resident}, {400'000, path::fused}}) {
    const plain_kuramoto given(nodes);
    const auto solved_in = [&](const context& where, path way) {
      auto model = given.model(where);
      state<double> x(where, given.start);
      EXPECT_EQ(solve(model, x, {0, 0.1}, {.method = method::rk4, .dt = 0.01}).path, way);
      EXPECT_EQ(solve(model, x, {0.1, 0.5}, {.rtol = 1e-9}).path, way);
      return x.to_host();
    };
    EXPECT_LT(largest_difference(solved_in(ctx(), expected),
                                 solved_in(context(device::cpu), path::fused)),
              1e-9);
  }
}

// All to all, with Lorentzian frequencies of half-width 1: r = sqrt(1 - 2 / K) above K = 2.
TEST_P(KuramotoTransition, SynchronisesAsTheoryPredicts) {
  constexpr int nodes = 4000;
  std::vector<double> omega(nodes);
  for (int i = 0; i < nodes; ++i) omega[i] = std::tan(std::numbers::pi * ((i + 0.5) / nodes - 0.5));
  models::kuramoto<double> model(ctx(), complete_graph(nodes), {.omega = omega});
  EXPECT_EQ(model.formulation().formulation, formulation::all_to_all);
  const auto order_at = [&](double coupling) {
    model.set("coupling", coupling / nodes);
    state<double> x(ctx(), nodes);
    const auto result =
        observe(model, x, {0, 60}, {.method = method::rk4, .dt = 0.01, .save_every = 0.1},
                {models::order_parameter(model)});
    double total = 0;
    for (int save = 300; save <= 600; ++save) total += result.observed.at(save).at(0);
    return total / 301;
  };
  for (const double coupling : {3, 4, 8}) {
    EXPECT_NEAR(order_at(coupling), std::sqrt(1 - 2 / coupling), 2e-4) << coupling;
  }
  EXPECT_LT(order_at(1), 3 / std::sqrt(nodes));
}

}  // namespace
}  // namespace rhodes::test
