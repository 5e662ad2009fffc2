// Each built-in stencil model against a closed form or a published value.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/grids.hpp"

#include <rhodes/io/read_values.hpp>
#include <rhodes/models/brusselator.hpp>
#include <rhodes/models/burgers.hpp>
#include <rhodes/models/cahn_hilliard.hpp>
#include <rhodes/models/ginzburg_landau.hpp>
#include <rhodes/models/gray_scott.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/shallow_water.hpp>
#include <rhodes/models/wave.hpp>

#include <algorithm>
#include <numeric>

namespace rhodes::test {
namespace {

using values = std::vector<double>;
RHODES_DEVICE_SUITE(StencilTheory);
RHODES_ROUTE_SUITE(Brusselator, true);

// The state at `end` by RK4. Dormand-Prince, Euler and float must agree with it.
template <class Equations>
values solved(const context& ctx, const grid& cells, const Equations& equations,
              const values& start, double end, double dt, const stencil_options& walls = {}) {
  const auto by = [&]<class T>(T /*precision*/, solve_options options) {
    options.on_warning = [](const std::string& /*message*/) {};
    models::built_in_stencil<Equations, T> model(ctx, cells, equations, walls);
    state<T> x(ctx, std::vector<T>(start.begin(), start.end()));
    solve(model, x, {0, end}, options);
    return x.to_host();
  };
  values found = by(0.0, {.method = method::rk4, .dt = dt});
  EXPECT_LT(largest_difference(by(0.0, {.rtol = 1e-9}), found), 1e-5);
  EXPECT_LT(largest_difference(by(0.0F, {.method = method::rk4, .dt = dt}), found), 1e-4);
  const solve_options euler{.method = method::euler, .dt = dt};
  const values plain = by(0.0, {.method = method::euler, .dt = dt, .path = path::odeint});
  EXPECT_LT(largest_difference(by(0.0, euler), plain), 1e-11);
  EXPECT_LT(largest_difference(by(0.0F, euler), plain), 1e-4);
  return found;
}

// base + size sin(x + y + z + phase), which the grid's Laplacian multiplies by -`bend`.
values mode(const grid& cells, double base, double size, double phase = 0) {
  return cells.sample(
      [=](double x, double y, double z) { return base + size * std::sin(x + y + z + phase); });
}

double bend(const grid& cells) {
  double sum = 0;
  for (int a = 0; a < cells.dimensions(); ++a)
    sum += std::pow(2 * std::sin(cells.along(a).spacing / 2) / cells.along(a).spacing, 2);
  return sum;
}

void in_each_dimension(const std::function<void(const grid&)>& check, int most = 3) {
  for (int dimensions = 1; dimensions <= most; ++dimensions) {
    SCOPED_TRACE(dimensions);
    check(cube(dimensions, 12, two_pi));
  }
}

double total(const values& all, index_t count) {
  return static_cast<double>(std::accumulate(all.begin(), all.begin() + count, 0.0L));
}

TEST_P(StencilTheory, HeatDecaysAMode) {
  in_each_dimension([&](const grid& cells) {
    const values found =
        solved(ctx(), cells, models::heat_equations{0.5, 2}, mode(cells, 0, 1), 1, 0.01);
    EXPECT_LT(largest_difference(found, mode(cells, 2, std::exp(-0.5 * bend(cells)))), 1e-9);
  });
}

TEST_P(StencilTheory, ADampedWaveRings) {
  in_each_dimension([&](const grid& cells) {
    const double omega = std::sqrt(4 * bend(cells) - 0.01);
    const values found = solved(ctx(), cells, models::wave_equations{2, 0.2},
                                joined(mode(cells, 0, 0), mode(cells, 0, 1)), 1, 0.01);
    const double u = std::exp(-0.1) * std::sin(omega) / omega;
    EXPECT_LT(largest_difference(
                  found, joined(mode(cells, 0, u),
                                mode(cells, 0, std::exp(-0.1) * std::cos(omega) - 0.1 * u))),
              1e-7);
  });
}

// Without kill and with equal diffusivities, u + v - 1 only diffuses and decays.
TEST_P(StencilTheory, GrayScottRelaxesItsSumAndHasItsSteadyState) {
  in_each_dimension([&](const grid& cells) {
    values sum = solved(ctx(), cells, models::gray_scott_equations{0.2, 0.2, 0.1, 0},
                        joined(mode(cells, 0.5, 0.3), mode(cells, 0.5, 0.1)), 1, 0.02);
    std::transform(sum.begin(), sum.begin() + cells.cells(), sum.begin() + cells.cells(),
                   sum.begin(), std::plus());
    sum.resize(cells.cells());
    EXPECT_LT(largest_difference(sum, mode(cells, 1, 0.4 * std::exp(-0.1 - 0.2 * bend(cells)))),
              1e-9);
    // u v = feed + kill, and feed (1 - u) = u v^2.
    const values steady = joined(mode(cells, 0.2, 0), mode(cells, 0.4, 0));
    EXPECT_LT(largest_difference(
                  solved(ctx(), cells, models::gray_scott_equations{.feed = 0.04, .kill = 0.04},
                         steady, 1, 0.1),
                  steady),
              1e-15);
  });
}

// The Cole-Hopf transform of 2 + exp(-D viscosity t) sin(x + y + z).
TEST_P(StencilTheory, BurgersFollowsColeAndHopf) {
  for (int dimensions = 1; dimensions <= 3; ++dimensions) {
    const auto error = [&](index_t n) {
      const grid cells = cube(dimensions, n, two_pi);
      const auto at = [&](double t) {
        const double size = std::exp(-dimensions * 0.3 * t);
        return cells.sample([=](double x, double y, double z) {
          return -0.6 * size * std::cos(x + y + z) / (2 + size * std::sin(x + y + z));
        });
      };
      return largest_difference(
          solved(ctx(), cells, models::burgers_equations{0.3}, at(0), 0.3, 0.01), at(0.3));
    };
    EXPECT_NEAR(observed_order(16, error), 2, 0.15);
  }
}

TEST_P(StencilTheory, GinzburgLandauTurnsAPlaneWave) {
  in_each_dimension([&](grid cells) {
    const double q2 = bend(cells) / 9;
    const double size = std::sqrt(1 - q2);
    const double turned = -(0.5 * q2 + 2 * size * size);
    const values start = joined(mode(cells, 0, size, two_pi / 4), mode(cells, 0, size));
    const values end =
        joined(mode(cells, 0, size, turned + two_pi / 4), mode(cells, 0, size, turned));
    for (axis* line : {&cells.x, &cells.y, &cells.z}) line->spacing *= 3;
    EXPECT_LT(
        largest_difference(
            solved(ctx(), cells, models::ginzburg_landau_equations{0.5, 2}, start, 1, 0.01), end),
        1e-7);
  });
}

TEST_P(StencilTheory, CahnHilliardGrowsASmallMode) {
  in_each_dimension([&](const grid& cells) {
    const double rate = 0.5 * bend(cells) * (1 - 0.1 * bend(cells));
    const values found = solved(ctx(), cells, models::cahn_hilliard_equations{0.5, 0.1},
                                mode(cells, 0, 1e-5), 0.5, 0.005);
    EXPECT_LT(largest_difference(found, mode(cells, 0, 1e-5 * std::exp(0.5 * rate))), 1e-13);
  });
}

TEST_P(StencilTheory, CahnHilliardKeepsItsMassInADisc) {
  const auto mask = disc_mask(around_disc(48));
  models::cahn_hilliard<double> model(ctx(), {{48}, {48}}, {}, {.mask = mask});
  values start = random_values(model.size(), 1, 0.2);
  state<double> c(ctx(), start);
  solve(model, c, {0, 100}, {.method = method::rk4, .dt = 0.025});
  const values end = c.to_host();
  EXPECT_NEAR(total(end, model.size()), total(start, model.size()), 1e-11);
  EXPECT_NEAR(std::ranges::min(end), -1, 0.1);
  EXPECT_NEAR(std::ranges::max(end), 1, 0.1);
}

stencil_options basin() {
  return {.boundaries = {{neumann(0)}, {dirichlet(0), {}, "hu"}, {dirichlet(0), {}, "hv"}}};
}

TEST_P(StencilTheory, ShallowWaterRestsAndTurns) {
  const auto check = [&](const grid& cells) {
    const values none = mode(cells, 0, 0);
    const values lake = joined(mode(cells, 1, -0.3), none, none, mode(cells, 0, 0.3));
    EXPECT_LT(largest_difference(
                  solved(ctx(), cells, models::shallow_water_equations{}, lake, 0.2, 0.01, basin()),
                  lake),
              1e-14);
    const auto stream = [&](double angle) {
      return joined(mode(cells, 2, 0), mode(cells, std::cos(angle), 0),
                    mode(cells, std::sin(angle), 0), none);
    };
    EXPECT_LT(
        largest_difference(solved(ctx(), cells, models::shallow_water_equations{.coriolis = 2},
                                  stream(0), 0.2, 0.01),
                           stream(-0.4)),
        1e-8);
  };
  in_each_dimension(check, 2);
}

// On a stream of 0.5, a small wave goes at 0.5 + sqrt(g h).
TEST_P(StencilTheory, ShallowWaterCarriesAWave) {
  const grid line = cube(1, 200, two_pi);
  const auto wave = [&](double t) {
    return joined(mode(line, 1, 1e-5, -2.5 * t), mode(line, 0.5, 2.5e-5, -2.5 * t), values(400));
  };
  EXPECT_LT(largest_difference(solved(ctx(), line, models::shallow_water_equations{.gravity = 4},
                                      wave(0), 0.1, 0.001),
                               wave(0.1)),
            2e-9);
}

TEST_P(StencilTheory, ShallowWaterStaysInItsBasinAndOffAnIsland) {
  const grid cells = cube(2, 40, two_pi);
  const values start = joined(mode(cells, 1, 0.1), values(3 * cells.cells()));
  stencil_options walls = basin();
  for (const bool island : {false, true}) {
    if (island)
      walls.mask = cells.sample<std::uint8_t>(
          [](double x, double y) { return std::hypot(x - 3, y - 2) > 1; });
    const values end = solved(ctx(), cells, models::shallow_water_equations{.viscosity = 0.05},
                              start, 1, 0.005, walls);
    EXPECT_NEAR(total(end, cells.cells()), total(start, cells.cells()), 1e-12);
    EXPECT_GT(largest_difference(end, start), 0.1);
  }
}

// About its steady state with b = 0, u is free of v, and decays at the rate 1 + du bend.
TEST_P(StencilTheory, TheBrusselatorRelaxes) {
  in_each_dimension([&](const grid& cells) {
    const auto at = [&](double t) {
      return joined(mode(cells, 2, std::exp(-t * (1 + 0.3 * bend(cells)))), mode(cells, 0, 0));
    };
    EXPECT_LT(largest_difference(solved(ctx(), cells, models::brusselator_equations{0.3, 0.1, 2, 0},
                                        at(0), 1, 0.01),
                                 at(1)),
              1e-8);
  });
}

// From the test set of Hairer and Wanner, which lists every seventh of (u1, v1, u2, ...).
void expect_published_brusselator(const context& ctx, const solve_options& options, double error) {
  const grid cells{.x = {500, 1.0 / 501}, .centring = centring::nodes};
  models::brusselator<double> model(
      ctx, cells, {}, {.boundaries = {{dirichlet(1), {}, "u"}, {dirichlet(3), {}, "v"}}});
  state<double> x(ctx,
                  joined(cells.sample([](double at) { return 1 + 0.5 * std::sin(two_pi * at); }),
                         values(500, 3)));
  solve(model, x, {0, 10}, options);
  values published{0.9949197002317599, 3.0213845767604077, 0.9594350193986054, 3.0585989778165419};
  const std::filesystem::path all = public_data("brusselator_t10.txt");
  if (std::filesystem::exists(all)) published = read_values(all);
  const values found = x.to_host();
  for (std::size_t i = 0; i < published.size(); ++i)
    EXPECT_NEAR(found[7 * i % 2 * 500 + 7 * i / 2], published[i], error) << i;
}

TEST_P(Brusselator, ReachesThePublishedValues) {
  expect_published_brusselator(ctx(), routed({.method = method::rk4, .dt = 1.25e-4}), 1e-9);
}

TEST_P(StencilTheory, StiffMethodsReachTheBrusselatorsPublishedValues) {
  expect_published_brusselator(ctx(), {.method = method::rkc, .rtol = 1e-8, .atol = 1e-8}, 2e-5);
  expect_published_brusselator(ctx(), {.method = method::rosenbrock, .rtol = 1e-5, .atol = 1e-5},
                               1e-4);
}

}  // namespace
}  // namespace rhodes::test
