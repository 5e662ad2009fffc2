// The noise is the same on every device, path and formulation, and however a run is cut up.
#include "forcing/runs.hpp"
#include "support/graphs.hpp"

#include <rhodes/integrators/fused_stepper.hpp>
#include <rhodes/integrators/integrator.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/adaptive_kuramoto.hpp>
#include <rhodes/models/cahn_hilliard.hpp>
#include <rhodes/models/gray_scott.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/models/swing.hpp>
#include <rhodes/rhs/sum.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(NoisePaths);
RHODES_FORMULATION_SUITE(NoiseFormulations, true);
using NoiseOnGpu = on_gpu;

const context& host() {
  static const context cpu(device::cpu);
  return cpu;
}

/// The fastest path and the fused one, against the CPU. The last step is a short one.
template <class Make>
void expect_as_on_cpu(const context& ctx, const Make& make, solve_options options, path fastest,
                      int steps = 131, double tolerance = 1e-11) {
  const time_span span{0, (steps + 0.4) * options.dt.value_or(0)};
  const auto model = make(ctx);
  const numbers start = random_values(model->size(), 3);
  const auto expected = end_of(*make(host()), start, span, options);
  for (const path way : {fastest, path::fused}) {
    options.path = way;
    EXPECT_LT(largest_difference(end_of(*model, start, span, options), expected), tolerance)
        << name_of(options.method) << " on the path " << name_of(way) << " with " << model->size()
        << " values";
  }
}

TEST_F(NoiseOnGpu, DrawsTheSameBitsAsTheCpuInEitherPrecision) {
  const solve_options unit{
      .method = method::euler, .dt = 1, .noise = 1, .seed = 0xfedc'ba98'7654'3210};
  const time_span late{0x1p40, 0x1p40 + 1};
  const numbers expected = wiener(host(), 1'000'003, late, unit);
  EXPECT_TRUE(wiener(ctx(), 1'000'003, late, unit) == expected);
  models::diffusion<float> coarse(ctx(), graph(1'000'003, {}));
  EXPECT_EQ(largest_difference(end_of(coarse, numbers(1'000'003), late, unit), expected), 0);
}

TEST_P(NoiseFormulations, TakeTheStepsOfAPlainLoop) {
  constexpr index_t nodes = 301;
  constexpr double dt = 0.01;
  const std::vector<edge> edges = awkward_edges(nodes, 1500);
  models::kuramoto<double> model(ctx(), {nodes, edges}, {}, forced());
  const auto plus = [&](numbers x, const numbers& at, double step) {
    for (const edge& e : edges)
      x[e.target] += step * e.weight * std::sin(at[e.source] - at[e.target]);
    return x;
  };
  const numbers start = random_values(nodes, 1, 6);
  const solve_options options{.method = method::heun, .dt = dt, .noise = 0.7, .seed = 5};
  numbers x = start;
  for (int n = 0; n < 120; ++n) {
    numbers kicked = wiener(host(), nodes, {n * dt, (n + 1) * dt}, options);
    for (index_t i = 0; i < nodes; ++i) kicked[i] = x[i] + 0.7 * kicked[i];
    x = plus(plus(kicked, x, dt / 2), plus(kicked, x, dt), dt / 2);
  }
  EXPECT_LT(largest_difference(end_of(model, start, {0, 120 * dt}, options), x), 1e-11);
}

TEST_P(NoisePaths, EveryFamilyHasTheSameMultiplicativeNoise) {
  const grid cells{.x = {12}, .y = {5}};
  for (const method which : {method::euler, method::heun}) {
    const solve_options options{.method = which, .dt = 0.01, .noise = 0.5};
    const auto end = [&](rhs<double>& model, path way) {
      solve_options routed = options;
      routed.path = way;
      return end_of(model, numbers(model.size(), 1), {0, 1.234}, routed);
    };
    const numbers expected = end(*linear_subclass(host(), 60, -0.3), path::automatic);
    for (const path way : {path::automatic, path::fused}) {
      EXPECT_LT(largest_difference(end(*linear_subclass(ctx(), 60, -0.3), way), expected), 1e-12);
      EXPECT_LT(largest_difference(end(*linear_network(ctx(), graph(60, {}), -0.3), way), expected),
                1e-12);
      EXPECT_LT(largest_difference(end(*linear_stencil(ctx(), cells, -0.3), way), expected), 1e-12);
      EXPECT_LT(largest_difference(end(*linear_system(ctx(), -0.3), way),
                                   numbers(expected.begin(), expected.begin() + 5)),
                1e-12);
    }
  }
}

TEST_F(NoiseOnGpu, NetworksAgreeWithTheCpu) {
  for (const method which : noisy_methods) {
    for (const index_t nodes : {50, 3001}) {
      const graph topology = random_regular_graph(nodes, 4, 1);
      expect_as_on_cpu(
          ctx(),
          [&](const context& on) { return std::make_unique<models::swing<double>>(on, topology); },
          {.method = which, .dt = 0.01, .noise_by_field = {0.1, 0.5}}, path::resident);
    }
    expect_as_on_cpu(
        ctx(),
        [](const context& on) {
          return std::make_unique<models::kuramoto<double>>(on, complete_graph(3000, 1e-3));
        },
        {.method = which, .dt = 0.01, .noise = 0.5}, path::fused);
    expect_as_on_cpu(
        ctx(),
        [](const context& on) {
          return std::make_unique<models::adaptive_kuramoto<double>>(on, ring_graph(33, 2));
        },
        {.method = which, .dt = 0.01, .noise_by_field = {0.1, 0.5}}, path::fused);
    expect_as_on_cpu(
        ctx(), [](const context& on) { return std::make_unique<models::lorenz<double>>(on); },
        {.method = which, .dt = 0.001, .noise = 0.5}, path::resident);
  }
}

TEST_F(NoiseOnGpu, GridsAgreeWithTheCpu) {
  const solve_options euler{.method = method::euler, .dt = 0.02, .noise = 0.05};
  for (const grid& cells :
       {grid{{1000}}, grid{{1001}}, grid{{8}, {5}}, grid{{228}, {97}}, grid{{130}, {41}},
        grid{{597}, {43}}, grid{{25}, {41}, {10}}, grid{{52}, {43}, {11}}}) {
    for (const condition& sides : {periodic(), dirichlet(0.5), neumann(0)}) {
      const stencil_options walls{.boundaries = {{sides}}};
      const auto make = [&]<class Model>(const context& on) {
        return std::make_unique<Model>(on, cells, typename Model::equations_type(), walls);
      };
      expect_as_on_cpu(
          ctx(), [&](const context& on) { return make.operator()<models::heat<double>>(on); },
          euler, path::resident, 29);
      expect_as_on_cpu(
          ctx(), [&](const context& on) { return make.operator()<models::heat<float>>(on); }, euler,
          path::resident, 29, 1e-5);
      expect_as_on_cpu(
          ctx(), [&](const context& on) { return make.operator()<models::gray_scott<double>>(on); },
          {.method = method::euler, .dt = 0.02, .noise_by_field = {0.01, 0.03}}, path::automatic,
          29);
      if (cells.dimensions() != 2) continue;
      expect_as_on_cpu(
          ctx(), [&](const context& on) { return linear_stencil(on, cells, -0.1, 1, walls); },
          euler, path::resident, 29);
    }
  }
  expect_as_on_cpu(
      ctx(),
      [](const context& on) {
        return std::make_unique<models::cahn_hilliard<double>>(on, grid{{40}, {30}});
      },
      {.method = method::sra1, .dt = 0.002, .noise = 0.05}, path::fused);
}

TEST_P(NoisePaths, SparesSolidCellsAndFieldsWithoutNoise) {
  const solve_options options{.method = method::heun, .dt = 0.1, .noise = 1};
  const numbers w = wiener(ctx(), 64, {0, 1}, options);
  std::vector<std::uint8_t> mask(64, 1);
  numbers open = w;
  for (const int solid : {27, 28, 35, 36}) open[solid] = mask[solid] = 0;
  models::heat<double> masked(ctx(), {{8}, {8}}, {.diffusivity = 0}, {.mask = mask});
  EXPECT_LT(largest_difference(end_of(masked, numbers(64), {0, 1}, options), open), 1e-14);

  models::adaptive_kuramoto<double> linked(ctx(), ring_graph(16, 2), {.coupling = 0, .rate = 0});
  numbers of_links(w.begin(), w.begin() + 48);
  for (int i = 0; i < 48; ++i) of_links[i] *= i < 16 ? 0 : 6;
  EXPECT_LT(largest_difference(
                end_of(linked, numbers(48), {0, 1},
                       {.method = method::heun, .dt = 0.1, .noise = 2, .noise_by_field = {0, 3}}),
                of_links),
            1e-13);
}

TEST_P(NoisePaths, ASumHasTheNoiseOfItsFirstTermsGrid) {
  const grid cells{{30, 0.5}, {20}};
  models::heat<double> whole(ctx(), cells, {.diffusivity = 0.2});
  models::heat<double> half(ctx(), cells, {.diffusivity = 0.1});
  auto total = half + half;
  const solve_options options{.method = method::sra1, .dt = 0.01, .noise = 0.3};
  EXPECT_LT(largest_difference(end_of(total, numbers(600), {0, 1.5}, options),
                               end_of(whole, numbers(600), {0, 1.5}, options)),
            1e-13);
}

TEST_P(NoisePaths, DoesNotDependOnHowARunIsCut) {
  models::kuramoto<double> model(ctx(), ring_graph(20, 2));
  const numbers start = random_values(20, 1, 6);
  for (const path way : {path::automatic, path::fused}) {
    const solve_options options{.method = method::sra1, .dt = 0.01, .noise = 0.5, .path = way};
    const numbers whole = end_of(model, start, {-1, 5}, options);
    EXPECT_EQ(end_of(model, end_of(model, start, {-1, 2.3}, options), {2.3, 5}, options), whole);
    solve_options busy = options;
    busy.save_every = 0.777;
    busy.stop_at = {1.5};
    EXPECT_EQ(end_of(model, start, {-1, 5}, busy), whole);
    state<double> x(ctx(), start);
    integrator<double> steps(model, x, -1, options);
    for (const double t : {0.5, 0.51, 3.0, 5.0}) steps.advance_to(t);
    EXPECT_EQ(x.to_host(), whole);
  }
}

TEST_P(NoisePaths, MembersHaveTheirOwnHoweverTheyRun) {
  models::kuramoto<double> network(ctx(), ring_graph(40, 2));
  models::lorenz<double> system(ctx());
  const members all = members::table({sweep_axis("noise", {0.3, 0, 0.3, 1, 0.3})});
  for (rhs<double>* model : std::initializer_list<rhs<double>*>{&network, &system}) {
    const numbers start = random_values(model->size(), 1);
    const state<double> x(ctx(), start);
    const auto run = [&](path way, index_t chunk) {
      return sweep(*model, all, x, {0, 0.5},
                   {.method = method::heun, .dt = 0.001, .save_every = 0.1234, .path = way},
                   {.chunk = chunk});
    };
    const auto together = run(path::automatic, 0);
    EXPECT_EQ(together.chunks, 1);
    EXPECT_EQ(run(path::automatic, 2).final_states(), together.final_states());
    const auto in_turn = run(path::fused, 0);
    EXPECT_LT(largest_difference(in_turn.final_states(), together.final_states()), 1e-10);
    EXPECT_NEAR(in_turn.saved(4, 2)[0], together.saved(4, 2)[0], 1e-10);
    EXPECT_NEAR(
        together.final_state(0)[0],
        end_of(*model, start, {0, 0.5}, {.method = method::heun, .dt = 0.001, .noise = 0.3})[0],
        1e-10);
    EXPECT_NEAR(together.final_state(1)[0],
                end_of(*model, start, {0, 0.5}, {.method = method::heun, .dt = 0.001})[0], 1e-10);
    EXPECT_GT(std::abs(together.final_state(0)[0] - together.final_state(2)[0]), 1e-4);
  }
}

TEST_P(NoisePaths, WhatCannotHaveNoiseIsRefused) {
  const auto own = linear_network(ctx(), ring_graph(6, 2), -3);
  models::kuramoto<double> plain(ctx(), ring_graph(6, 2));
  state<double> x(ctx(), 6, 1);
  state<double> dxdt(ctx(), 6);
  const method euler = method::euler;
  EXPECT_REFUSED("dopri5 cannot integrate noise: use euler", solve(*own, x, {0, 1}));
  EXPECT_REFUSED("rk4 cannot integrate noise",
                 solve(plain, x, {0, 1}, {.method = method::rk4, .dt = 0.1, .noise = 1}));
  EXPECT_REFUSED("sra1 is for additive noise",
                 solve(*own, x, {0, 1}, {.method = method::sra1, .dt = 0.1}));
  EXPECT_REFUSED("needs a step dt", solve(*own, x, {0, 1}, {.method = euler}));
  EXPECT_REFUSED("not negative, not -1",
                 solve(plain, x, {0, 1}, {.method = euler, .dt = 0.1, .noise = -1}));
  EXPECT_REFUSED("given for 2 fields",
                 solve(plain, x, {0, 1}, {.method = euler, .dt = 0.1, .noise_by_field = {1, 1}}));
  EXPECT_REFUSED("time runs forwards", solve(*own, x, {1, 0}, {.method = euler, .dt = 0.1}));
  EXPECT_REFUSED("odeint path",
                 solve(*own, x, {0, 1}, {.method = euler, .dt = 0.1, .path = path::odeint}));
  EXPECT_REFUSED("steady states",
                 solve(*own, x, {0, 1}, {.method = euler, .dt = 0.1, .steady = 1e-3}));
  EXPECT_REFUSED("Odeint, would leave out", (*own)(x, dxdt, 0));
  EXPECT_REFUSED("would leave out",
                 fused_stepper<double>(euler).do_step(std::ref(*own), x, 0, 0.1));
  EXPECT_REFUSED("a sum would leave out", plain + *own);
  EXPECT_REFUSED("not negative", sweep(plain, members::table({sweep_axis("noise", {1, -1})}), x,
                                       {0, 1}, {.method = euler, .dt = 0.1}));
  solve(*own, x, {0, 1}, {.noise = 0, .rtol = 1e-9});
  EXPECT_NEAR(x.at(0), std::exp(-1), 1e-7);
}

}  // namespace
}  // namespace rhodes::test
