// Delays against closed forms.
#include "forcing/runs.hpp"

#include <rhodes/models/kuramoto.hpp>

namespace rhodes::test {
namespace {

using DelayTheory = on_each_route;
INSTANTIATE_TEST_SUITE_P(, DelayTheory,
                         ::testing::Values(route{device::cpu, path::fused},
                                           route{device::gpu, path::fused},
                                           route{device::gpu, path::resident}),
                         name_route);

struct method_order {
  method which;
  int order;
};
constexpr std::array orders{method_order{method::euler, 1}, method_order{method::heun, 2},
                            method_order{method::sra1, 2}, method_order{method::rk4, 4}};

/// y(t) for y' = gain y(t - delay), from y(0) = 1.
double delayed_value(const context& ctx, double gain, double delay, double t,
                     solve_options options) {
  options.noise = 0;
  return end_of(*linear_network(ctx, graph(1, {{0, 0, gain}}), 0, {.delays = {delay}}), {1}, {0, t},
                options)[0];
}

// Of y' = -y(t - 1) with y = 1 up to t = 0, by the method of steps.
double piecewise(double t) {
  double sum = 0;
  for (int k = 0; k <= t + 1; ++k) sum += std::pow(k - 1 - t, k) / std::tgamma(k + 1);
  return sum;
}

TEST_P(DelayTheory, FollowsThePiecewiseSolution) {
  for (const auto& [which, order] : orders) {
    const auto error = [&, which = which](double dt) {
      return delayed_value(ctx(), -1, 1, 7, routed({.method = which, .dt = dt})) - piecewise(7);
    };
    EXPECT_NEAR(order_from(0.05, error), order, 0.1) << name_of(which);
  }
  // Its first pieces are polynomials that rk4 has exactly, within a step too.
  for (const double t : {0.55, 1.0, 2.37, 3.0, 3.99})
    EXPECT_NEAR(delayed_value(ctx(), -1, 1, t, routed({.method = method::rk4, .dt = 0.1})),
                piecewise(t), 1e-14);
  EXPECT_NEAR(delayed_value(ctx(), -1, 1, 7, routed({.method = method::rk4, .dt = 0.003})),
              piecewise(7), 1e-6);
}

// A past of zero only puts off the same solution.
TEST_P(DelayTheory, KeepsItsOrderAfterAJumpAtTheStart) {
  for (const auto& [which, order] : orders) {
    const auto error = [&, which = which](double dt) {
      return delayed_value(ctx(), -1, 1, 8, routed({.method = which, .dt = dt, .past = 0.0})) -
             piecewise(7);
    };
    EXPECT_NEAR(order_from(0.05, error), order, 0.1) << name_of(which);
  }
  EXPECT_NEAR(
      delayed_value(ctx(), -1, 1, 3, routed({.method = method::heun, .dt = 1, .past = 0.0})),
      piecewise(2), 1e-15);
}

// y = exp(-t / 2), for any delay. Both steps leave the same part of a step over.
TEST_P(DelayTheory, KeepsItsOrderBetweenSteps) {
  constexpr double delay = 0.05 * (10 + 3.0 / 7);
  const auto decay = [](double t, index_t /*value*/) { return std::exp(-t / 2); };
  for (const auto& [which, order] : orders) {
    const auto error = [&, which = which](double dt) {
      return delayed_value(ctx(), -decay(delay, 0) / 2, delay, 4,
                           routed({.method = which, .dt = dt, .past = decay})) -
             decay(4, 0);
    };
    EXPECT_NEAR(order_from(0.05, error), order, 0.1) << name_of(which);
  }
}

TEST_P(DelayTheory, ConvergesForDelaysBelowAStep) {
  const auto decay = [](double t, index_t /*value*/) { return std::exp(-t); };
  for (const auto& [which, order] : orders) {
    for (const double steps : {0.0, 1e-3, 0.3, 0.75, 1.0, 1.4}) {
      const auto error = [&, which = which](double dt) {
        return delayed_value(ctx(), -decay(steps * dt, 0), steps * dt, 2,
                             routed({.method = which, .dt = dt, .past = decay})) -
               decay(2, 0);
      };
      EXPECT_GT(order_from(0.04, error), min(order, 3) - 0.15)
          << name_of(which) << ", " << steps << " steps";
    }
  }
}

// Two like oscillators lock in phase at the root of w = omega - K sin(w tau) (Schuster and Wagner,
// 1989).
TEST_P(DelayTheory, TwoOscillatorsLockAtAShiftedFrequency) {
  constexpr double length = 1.737;
  models::kuramoto<double> pair(ctx(), graph(2, {{0, 1}}, direction::undirected),
                                {.coupling = 0.4, .omega = 1.5},
                                {.delays = {length}, .signal_speed = 3});
  double locked = 1.5;
  for (int turn = 0; turn < 100; ++turn) locked = 1.5 - 0.4 * std::sin(locked * length / 3);
  for (const auto& [which, order] : orders) {
    state<double> x(ctx(), numbers{0, 1});
    const auto saves =
        solve(pair, x, {0, 60}, routed({.method = which, .dt = 0.02, .save_at = {50, 60}})).states;
    EXPECT_NEAR((saves[1][0] - saves[0][0]) / 10, locked, 1e-10) << name_of(which);
    EXPECT_NEAR(saves[1][0], saves[1][1], 1e-10);
  }
}

}  // namespace
}  // namespace rhodes::test
