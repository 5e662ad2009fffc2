// Networks with delays on every path, in sweeps, and at their limits.
#include "forcing/runs.hpp"
#include "support/graphs.hpp"

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/integrators/integrator.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/adaptive_kuramoto.hpp>
#include <rhodes/models/fitzhugh_nagumo.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/stuart_landau.hpp>
#include <rhodes/rhs/network.hpp>
#include <rhodes/rhs/sum.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(DelayPaths);
using DelaysOnGpu = on_gpu;

constexpr double dt = 0.02;

/// Up to 25 steps. Some are zero, some are below a step, and some are whole steps.
numbers awkward_delays(index_t edges) {
  numbers delays = random_values(edges, 4, 25 * dt);
  for (index_t e = 0; e < edges; ++e) {
    if (e % 7 == 1) delays[e] /= 20;
    if (e % 7 == 2) delays[e] = static_cast<double>(e % 5) * dt;
  }
  return delays;
}

double wavy(double t, index_t value) { return std::sin(3 * t + static_cast<double>(value)); }

TEST_P(DelayPaths, TakeTheStepsOfAPlainLoop) {
  constexpr index_t nodes = 45;
  const std::vector<edge> edges = awkward_edges(nodes, 400);
  const numbers delays = awkward_delays(400);
  const solve_options options{.method = method::heun, .dt = dt, .noise = 0.3, .past = wavy};
  std::vector<numbers> states(31, numbers(nodes));
  for (int n = 0; n < 31; ++n) {
    for (index_t i = 0; i < nodes; ++i) states[n][i] = wavy((n - 30) * dt, i);
  }
  const numbers start = states.back();
  const auto add_slope = [&](numbers& to, double step) {
    for (std::size_t e = 0; e < edges.size(); ++e) {
      const auto [source, target, weight] = edges[e];
      const auto back = static_cast<index_t>(delays[e] / dt);
      const double seen =
          std::lerp(states.rbegin()[back][source], states.rbegin()[back + 1][source],
                    delays[e] / dt - static_cast<double>(back));
      to[target] += step * weight * std::sin(seen - states.back()[target]);
    }
  };
  for (int n = 0; n < 150; ++n) {
    numbers end = wiener(ctx(), nodes, {n * dt, (n + 1) * dt}, {.method = method::heun, .dt = dt});
    for (index_t i = 0; i < nodes; ++i) end[i] = states.back()[i] + 0.3 * end[i];
    add_slope(end, dt / 2);
    numbers guess = end;
    add_slope(guess, dt / 2);
    states.push_back(guess);
    add_slope(end, dt / 2);
    states.back() = end;
  }
  models::kuramoto<double> model(ctx(), {nodes, edges}, {}, {.delays = delays});
  solve_options saving = options;
  saving.save_every = 0.77;
  EXPECT_LT(largest_difference(end_of(model, start, {0, 150 * dt}, options), states.back()), 1e-11);
  EXPECT_EQ(end_of(model, start, {0, 150 * dt}, saving),
            end_of(model, start, {0, 150 * dt}, options));
}

template <class Model>
void expect_as_on_cpu(const context& ctx, const graph& topology, path fastest,
                      double tolerance = 1e-11) {
  const numbers delays = awkward_delays(topology.edges());
  Model on_cpu(context(device::cpu), topology, {}, {.delays = delays});
  const numbers start = random_values(on_cpu.size(), 1);
  for (const method which : {method::euler, method::heun, method::sra1, method::rk4}) {
    for (const past& before : {past(), past(wavy)}) {
      solve_options options{.method = which,
                            .dt = dt,
                            .noise = which == method::rk4 ? 0 : 0.1,
                            .past = before,
                            .save_at = {0.71}};
      const auto expected = end_of(on_cpu, start, {0, 150.3 * dt}, options);
      for (const auto& [way, summing] : {std::pair{fastest, formulation::automatic},
                                         {path::fused, formulation::gather},
                                         {path::fused, formulation::balanced}}) {
        Model model(ctx, topology, {}, {.formulation = summing, .delays = delays});
        options.path = way;
        EXPECT_LT(largest_difference(end_of(model, start, {0, 150.3 * dt}, options), expected),
                  tolerance)
            << name_of(which) << ", " << name_of(way) << ", " << name_of(summing) << ", "
            << topology.nodes() << " nodes";
      }
    }
  }
}

TEST_F(DelaysOnGpu, AgreeWithTheCpu) {
  expect_as_on_cpu<models::kuramoto<double>>(ctx(), {76, awkward_edges(76, 1560)}, path::resident);
  expect_as_on_cpu<models::kuramoto<double>>(ctx(), {320, awkward_edges(320, 3000)},
                                             path::resident);
  expect_as_on_cpu<models::kuramoto<double>>(ctx(), complete_graph(33, 0.03), path::resident);
  expect_as_on_cpu<models::kuramoto<double>>(ctx(), {321, awkward_edges(321, 900)}, path::fused);
  expect_as_on_cpu<models::stuart_landau<double>>(ctx(), ring_graph(37, 6), path::resident);
  expect_as_on_cpu<models::stuart_landau<float>>(ctx(), ring_graph(37, 6), path::resident, 1e-4);
  expect_as_on_cpu<models::adaptive_kuramoto<double>>(ctx(), ring_graph(37, 4), path::fused);
}

TEST_P(DelayPaths, OfZeroAreNone) {
  const graph topology(30, awkward_edges(30, 100));
  const auto expect_none = [&]<class Model>(const graph& network) {
    Model plain(ctx(), network);
    Model delayed(ctx(), network, {}, {.delays = {0}});
    const numbers start = random_values(plain.size(), 1);
    for (const method which : {method::euler, method::sra1, method::heun, method::rk4}) {
      const solve_options options{.method = which, .dt = dt};
      EXPECT_LT(largest_difference(end_of(delayed, start, {0, 3}, options),
                                   end_of(plain, start, {0, 3}, options)),
                1e-12);
    }
  };
  expect_none.operator()<models::stuart_landau<double>>(topology);
  expect_none.operator()<models::stuart_landau<double>>(graph(3, {}));
  expect_none.operator()<models::adaptive_kuramoto<double>>(topology);
}

// With no coupling x_j = omega_j t, and an edge's strength settles at the cosine of what it sees.
TEST_P(DelayPaths, ReachTheVariablesOfEdges) {
  models::adaptive_kuramoto<double> model(
      ctx(), graph(2, {{0, 1}}), {.coupling = 0, .omega = 2, .rate = 1}, {.delays = {0.45}});
  EXPECT_NEAR(end_of(model, {0, 0, 0}, {0, 30}, {.method = method::rk4, .dt = dt})[2],
              std::cos(0.9), 1e-10);
}

TEST_P(DelayPaths, MembersOfASweepAreTheirOwnSolves) {
  models::kuramoto<double> model(ctx(), {30, awkward_edges(30, 200)}, {},
                                 {.delays = awkward_delays(200), .signal_speed = 1e-3});
  const numbers starts = random_values(180, 1, 6);
  const members all =
      members::grid({sweep_axis("signal_speed", {7, 0.3, 1}), sweep_axis("coupling", {0.5, 2})});
  for (const method which : {method::heun, method::rk4}) {
    const solve_options options{.method = which, .dt = dt, .save_every = 1.11};
    const auto result =
        sweep(model, all, state<double>(ctx(), starts), {0, 6}, options, {.chunk = 4});
    EXPECT_EQ(result.chunks, 2);
    for (index_t m = 0; m < all.size(); ++m) {
      for (const sweep_axis& each : all.axes()) model.set(each.name(), each.value_of(m));
      state<double> x(ctx(), numbers(starts.begin() + 30 * m, starts.begin() + 30 * (m + 1)));
      const auto alone = solve(model, x, {0, 6}, options);
      for (const index_t save : {1, 6})
        EXPECT_TRUE(std::ranges::equal(result.saved(m, save), alone.states[save]))
            << m << ", " << save;
    }
  }
}

TEST_P(DelayPaths, AnIntegratorKeepsTheHistory) {
  models::kuramoto<double> model(ctx(), ring_graph(12, 2), {}, {.delays = awkward_delays(12)});
  const numbers start = random_values(12, 1, 6);
  for (const path way : {path::automatic, path::fused}) {
    const solve_options options{.method = method::rk4, .dt = dt, .stop_at = {1}, .path = way};
    model.set("signal_speed", 1);
    state<double> x(ctx(), start);
    integrator<double> steps(model, x, -1, options);
    for (const double t : {-0.9, 2.0, 5.0, 8.01}) steps.advance_to(t);
    EXPECT_LT(largest_difference(
                  x.to_host(), end_of(model, start, {-1, 8.01}, {.method = method::rk4, .dt = dt})),
              1e-12);
    EXPECT_REFUSED("t = 8.01 is 450.5 steps of 0.02 after -1", steps.advance_to(9));
    integrator<double> slowed(model, x, 0, options);
    model.set("signal_speed", 0.5);
    EXPECT_REFUSED("the longest delay has grown", slowed.advance_to(1));
  }
}

TEST_P(DelayPaths, AFailureLeavesAGoodState) {
  const auto model = linear_network(ctx(), graph(1, {{0, 0, 1e6}}), 0, {.delays = {0.1}});
  state<double> x(ctx(), 1, 1);
  integrator<double> steps(*model, x, 0, {.method = method::heun, .dt = dt, .noise = 0});
  steps.advance_to(1);
  const numbers good = x.to_host();
  EXPECT_EQ(failure_of([&] { steps.advance_to(50); }).time(), 1);
  EXPECT_EQ(x.to_host(), good);
  EXPECT_REFUSED("have overwritten the history", steps.advance_to(2));
}

TEST_P(DelayPaths, HistoryGrowsWithNodesAndTheLongestDelay) {
  const context small({.device = GetParam(), .memory_limit = 50'000'000});
  const auto peak = [&](index_t nodes, double delay, method which, index_t count) {
    models::kuramoto<double> model(small, ring_graph(nodes, 20), {}, {.delays = {delay}});
    const state<double> x(small, nodes);
    small.reset_peak_memory();
    const std::size_t before = small.memory().current;
    EXPECT_EQ(sweep(model, members(count), x, {0, 0.1}, {.method = which, .dt = 0.01}).size(),
              count);
    return static_cast<double>(small.memory().peak - before);
  };
  EXPECT_NEAR(peak(100, 10, method::heun, 1), 100 * 1000 * 8, 2e4);
  EXPECT_NEAR(peak(200, 20, method::heun, 1), 200 * 2000 * 8, 4e4);
  EXPECT_NEAR(peak(100, 10, method::rk4, 1), 3 * 100 * 1000 * 8, 3e4);
  EXPECT_LT(peak(100, 10, method::heun, 200), 5e7);
  EXPECT_TRUE(throws<memory_error>(
      "history of 100 values over the longest delay, 1000, in steps of 0.01 needs 76.3 MiB",
      [&] { peak(100, 1000, method::heun, 3); }));
  EXPECT_TRUE(
      throws<memory_error>("history of 100 values", [&] { peak(100, 1e300, method::heun, 3); }));
}

// The library cannot tell what its edges read.
struct opaque_cells : models::fitzhugh_nagumo_equations {};

TEST(DelayedCheckpoints, GoOnWhateverFieldsTheirHistoryHolds) {
  const context cpu(device::cpu);
  const network_options late{.delays = awkward_delays(12)};
  network_rhs<opaque_cells> whole(cpu, ring_graph(12, 2), {}, late);
  models::fitzhugh_nagumo<double> lean(cpu, ring_graph(12, 2), {}, late);
  const state<double> start(cpu, random_values(24, 1));
  const members all = members::grid({sweep_axis("coupling", {0.5, 1, 2})});
  for (const method which : {method::heun, method::rk4}) {
    const solve_options plain{.method = which, .dt = dt};
    const numbers expected = sweep(lean, all, start, {0, 2}, plain).final_states();
    for (const bool is_lean : {false, true}) {
      checkpoint last;
      solve_options options = plain;
      options.on_checkpoint = [&last](checkpoint& made) { last = made; };
      network<double>& first = is_lean ? static_cast<network<double>&>(lean) : whole;
      network<double>& second = is_lean ? static_cast<network<double>&>(whole) : lean;
      sweep(first, all, start, {0, 1}, options);
      // As the release 0.1 wrote it.
      const auto erased = std::erase_if(
          detail::checkpoint_access::entries(last),
          [=](const auto& entry) { return !is_lean && entry.first.ends_with("history/fields"); });
      EXPECT_EQ(erased, is_lean ? 0 : 1);
      options.resume = last;
      EXPECT_LT(
          largest_difference(sweep(second, all, start, {0, 2}, options).final_states(), expected),
          1e-13);
    }
  }
}

TEST_P(DelayPaths, WhatCannotHaveDelaysIsRefused) {
  const graph ring = ring_graph(4, 2);
  const auto build = [&](const network_options& options) {
    models::kuramoto<double>(ctx(), ring, {}, options);
  };
  EXPECT_REFUSED("is -0.5, which is negative", build({.delays = {1, 1, -0.5, 1}}));
  EXPECT_REFUSED("not finite", build({.delays = {NAN}}));
  EXPECT_REFUSED("there are 3 delays, but the graph lists 4 edges", build({.delays = {1, 1, 1}}));
  EXPECT_REFUSED("delays_from_matrix", build({.delays = numbers(16)}));
  EXPECT_REFUSED("signal speed must be positive", build({.delays = {1}, .signal_speed = 0}));
  EXPECT_REFUSED("there are no delays", build({.signal_speed = 2}));
  EXPECT_REFUSED("cannot read the past", build({.formulation = formulation::dense, .delays = {1}}));
  EXPECT_REFUSED("cannot be separated", build({.separate = true, .delays = {1}}));
  EXPECT_REFUSED("has 12 entries, but a graph of 4 nodes needs 4 by 4",
                 delays_from_matrix(ring, numbers(12)));
  EXPECT_REFUSED("make the matrix symmetric", delays_from_matrix(ring, random_values(16, 1)));
  EXPECT_EQ(delays_from_matrix(graph(2, {{0, 1}, {1, 0}}), numbers{0, 2, 3, 0}), (numbers{3, 2}));

  models::kuramoto<double> model(ctx(), ring, {}, {.delays = {1}});
  models::kuramoto<double> plain(ctx(), ring);
  state<double> x(ctx(), 4);
  state<double> dxdt(ctx(), 4);
  const method heun = method::heun;
  EXPECT_REFUSED("signal speed must be positive", model.set("signal_speed", -1));
  EXPECT_REFUSED("dopri5 cannot integrate delays: use euler", solve(model, x, {0, 1}));
  EXPECT_REFUSED("time runs forwards", solve(model, x, {1, 0}, {.method = heun, .dt = 0.1}));
  EXPECT_REFUSED("whole number of steps",
                 solve(model, x, {0, 1}, {.method = heun, .dt = 0.1, .stop_at = {0.25}}));
  EXPECT_REFUSED("the past has 3 values",
                 solve(model, x, {0, 1}, {.method = heun, .dt = 0.1, .past = numbers(3)}));
  EXPECT_REFUSED("the past of value 0 is nan",
                 solve(model, x, {0, 1}, {.method = heun, .dt = 0.1, .past = double{NAN}}));
  EXPECT_REFUSED("the model has no delays", solve(plain, x, {0, 1}, {.past = 1.0}));
  EXPECT_REFUSED("Odeint, cannot follow", model(x, dxdt, 0));
  EXPECT_REFUSED("without its past", model.evaluate(x, dxdt, 0));
  EXPECT_REFUSED("a sum cannot follow", plain + model);
}

}  // namespace
}  // namespace rhodes::test
