// What `solve` promises for a stencil: errors, stability, memory and size.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/gpus.hpp"
#include "support/grids.hpp"

#include <rhodes/models/brusselator.hpp>
#include <rhodes/models/burgers.hpp>
#include <rhodes/models/ginzburg_landau.hpp>
#include <rhodes/models/gray_scott.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/observables.hpp>
#include <rhodes/models/shallow_water.hpp>
#include <rhodes/models/wave.hpp>

namespace rhodes::test {
namespace {

RHODES_ROUTE_SUITE(StencilSolve, true);
RHODES_DEVICE_SUITE(Stencil);
using StencilOnGpu = on_gpu;
using heat = models::heat<double>;

bool is_sure_to_fit(const context& ctx, const grid& cells, index_t fields) {
  return cells.dimensions() < 3 || fields == 1 || has_ample_shared_memory(ctx);
}

TEST(StencilSetUp, RefusesWhatDoesNotFit) {
  const context ctx(device::cpu);
  const grid plane{.x = {5}, .y = {4}};
  const auto with = [&](const boundary& wall) {
    return heat(ctx, plane, {}, {.boundaries = {wall}});
  };
  EXPECT_REFUSED("smaller than the stencil: it has 2 cells along y",
                 heat(ctx, {.x = {5}, .y = {2}}));
  EXPECT_REFUSED("0 cells along y", heat(ctx, {.x = {5}, .z = {5}}));
  EXPECT_REFUSED("spacing along x", heat(ctx, {.x = {5, -1}}));
  EXPECT_REFUSED("more than 2^48", heat(ctx, {{1 << 20}, {1 << 20}, {1 << 20}}));
  EXPECT_REFUSED("at x-high is periodic, but at the opposite side",
                 with({dirichlet(0), {side::x_low}}));
  EXPECT_REFUSED("z-low, which a grid in 2D", with({dirichlet(0), {side::z_low}}));
  EXPECT_REFUSED("but the model has u", with({dirichlet(0), {}, "v"}));
  EXPECT_REFUSED("there is no mask", with({dirichlet(0), {side::obstacle}}));
  EXPECT_REFUSED("boundary_value", with({dirichlet(varying)}));
  EXPECT_REFUSED("ghost", with({custom()}));
  EXPECT_REFUSED("not finite", with({neumann(NAN)}));
  EXPECT_REFUSED("both coefficients zero", with({robin(0, 0, 1)}));
  EXPECT_REFUSED("two terms cancel", with({robin(2, -1, 1)}));
  EXPECT_REFUSED("mask has 2 values", heat(ctx, plane, {}, {.mask = {1, 1}}));
  EXPECT_REFUSED("no cell open", heat(ctx, plane, {}, {.mask = std::vector<std::uint8_t>(20)}));

  const std::vector<double> too_few(19);
  EXPECT_REFUSED("19", heat(ctx, plane, {.source = too_few}));
  heat model(ctx, plane);
  EXPECT_REFUSED("19", model.set("source", too_few));
  EXPECT_REFUSED("19", solve(model, state<double>(ctx, too_few), {0, 1}));
}

TEST_P(StencilSolve, SeesChangedParameters) {
  heat model(ctx(), {.x = {9}, .y = {7}}, {.diffusivity = 0});
  const std::vector<double> source = random_values(63, 1);
  state<double> x(ctx(), 63);
  const solve_options fixed = routed({.method = method::euler, .dt = 0.125});
  model.set("source", -1);
  solve(model, x, {0, 1}, fixed);
  model.set("source", source);
  solve(model, x, {0, 1}, fixed);
  model.set("source", 1);
  solve(model, x, {0, 1}, fixed);
  EXPECT_LT(largest_difference(x.to_host(), source), 1e-15);
}

TEST_P(StencilSolve, TakesTheSameStepsWhateverIsSaved) {
  for (const grid& cells : {grid{{301}}, grid{{130}, {70}}, grid{{30}, {50}, {20}}}) {
    for (const method how : {method::euler, method::rk4}) {
      heat model(ctx(), cells, {}, {.boundaries = {{dirichlet(1)}}});
      state<double> x(ctx(), random_values(model.size(), 1));
      state<double> saved = x;
      solve(model, x, {0, 6.05}, routed({.method = how, .dt = 0.1}));
      solve(model, saved, {0, 6.05},
            routed({.method = how, .dt = 0.1, .save_at = {0.1, 0.75, 3.3}}));
      EXPECT_EQ(largest_difference(x.to_host(), saved.to_host()), 0);
    }
  }
}

// Each time that the state outgrows the guard, the steps halt and are taken up again.
TEST_P(StencilSolve, FollowsGrowthThatIsTheEquationsOwn) {
  for (const grid& cells : {grid{{301}}, grid{{130}, {70}}, grid{{30}, {50}, {9}}}) {
    for (const method how : {method::euler, method::rk4}) {
      models::wave<double> model(ctx(), cells, {.damping = -1});
      state<double> x(ctx(),
                      joined(std::vector(cells.cells(), 0.0), std::vector(cells.cells(), 1.0)));
      solve_options options = routed({.method = how, .dt = 0.1});
      if (options.path == path::resident && !is_sure_to_fit(ctx(), cells, 2))
        options.path = path::automatic;
      EXPECT_EQ(solve(model, x, {0, 30}, options).steps, 300);
      const double factor = how == method::euler ? 1.1 : 1.1 + 0.01 / 2 + 0.001 / 6 + 0.0001 / 24;
      const double v = std::pow(factor, 300);
      EXPECT_LT(largest_difference(x.to_host(), joined(std::vector(cells.cells(), v - 1),
                                                       std::vector(cells.cells(), v))),
                1e-12 * v);
    }
  }
}

TEST_P(StencilSolve, KeepsTheLastFiniteState) {
  heat model(ctx(), {.x = {130}, .y = {70}}, {.diffusivity = 0, .source = 0x1p1017});
  state<double> x(ctx(), model.size());
  const solve_error failed =
      failure_of([&] { solve(model, x, {0, 1000}, routed({.method = method::euler, .dt = 1})); });
  EXPECT_EQ(failed.cause(), ending::not_finite);
  // The Laplacian overflows first.
  EXPECT_EQ(failed.time(), 64);
  EXPECT_EQ(x.to_host(), std::vector(model.size(), 0x1p1023));
}

TEST_P(StencilSolve, StopsPastTheStabilityLimitAndSuggestsAStep) {
  struct trial {
    method how;
    double limit;
  };
  for (const auto [how, limit] : {trial{method::euler, 0.25}, trial{method::rk4, 2.7853 / 8}}) {
    heat model(ctx(), {.x = {100}, .y = {60}});
    const auto run = [&, how = how](double dt, double steps) {
      state<double> x(ctx(), random_values(model.size(), 1));
      solve(model, x, {0, steps * dt},
            routed({.method = how, .dt = dt, .on_warning = [](const std::string& /*message*/) {}}));
    };
    run(0.995 * limit, 500);
    for (const auto& [excess, steps] : {std::pair{1.02, 190.0}, {3, 20}, {1.3, 2}}) {
      const solve_error failed =
          failure_of([&, dt = excess * limit, count = steps] { run(dt, count); });
      const std::string message = failed.what();
      ASSERT_EQ(failed.cause(), ending::unstable) << message;
      EXPECT_LT(failed.time(), 200 * limit);
      EXPECT_NE(message.find(detail::text("at t = ", failed.time())), std::string::npos);
      const double suggested = std::stod(message.substr(message.find("such as ") + 8));
      EXPECT_LT(suggested, limit);
      EXPECT_GT(suggested, 0.7 * limit);
    }
  }
}

TEST_P(StencilSolve, KnowsTheLimitOfAWave) {
  const auto run = [&](double dt) {
    models::wave<double> model(ctx(), {.x = {200}});
    state<double> x(ctx(), random_values(400, 1));
    solve(model, x, {0, 500 * dt}, routed({.method = method::rk4, .dt = dt}));
  };
  run(1.41);
  EXPECT_EQ(failure_of([&] { run(1.5); }).cause(), ending::unstable);
}

// Following the advice must end the trouble, wherever in the plane the eigenvalues lie.
TEST_P(Stencil, FindsUnstableOscillationsWithEveryMethod) {
  const auto expect_unstable = [&](rhs<double>& model, method how, double dt, double steps) {
    SCOPED_TRACE(detail::text(name_of(how), " at ", dt));
    const auto run = [&](double step) {
      state<double> x(ctx(), random_values(model.size(), 1, 0.1));
      solve(model, x, {0, steps * step},
            {.method = how,
             .dt = step,
             .fixed_step = true,
             .on_warning = [](const std::string& /*message*/) {}});
    };
    const solve_error failed = failure_of([&] { run(dt); });
    const std::string message = failed.what();
    EXPECT_EQ(failed.cause(), ending::unstable) << message;
    if (message.find("try rk4") == std::string::npos)
      run(std::stod(message.substr(message.find("such as ") + 8)));
    return message;
  };
  models::wave<double> string(ctx(), {.x = {64}});
  models::wave<double> damped(ctx(), {.x = {64}}, {.damping = 1});
  models::wave<double> drum(ctx(), {{32}, {32}});
  models::ginzburg_landau<double> spiral(ctx(), {{32}, {32}}, {.b = 2, .c = 0});
  heat plate(ctx(), {{32}, {32}});
  expect_unstable(string, method::dopri5, 1, 500);
  expect_unstable(damped, method::euler, 0.3, 2000);
  expect_unstable(drum, method::cash_karp, 0.9, 500);
  expect_unstable(spiral, method::euler, 0.08, 300);
  expect_unstable(plate, method::adams_bashforth_moulton, 0.25, 80);
  expect_unstable(plate, method::rk4, 5, 0.5);
  EXPECT_NE(expect_unstable(drum, method::euler, 0.1, 2000).find("try rk4"), std::string::npos);
}

TEST_P(Stencil, WarnsOfAnInstabilityThatHasSaturated) {
  models::ginzburg_landau<double> model(ctx(), {{32}, {32}}, {.c = 0});
  std::vector<double> start = random_values(model.size(), 1, 1e-3);
  for (double& value : start) value += 0.7;
  const auto stop = [](const std::string& warning) { throw input_error(warning); };
  const auto run = [&](double dt) {
    solve(model, state<double>(ctx(), start), {0, 1000 * dt},
          {.method = method::euler, .dt = dt, .on_warning = stop});
  };
  run(0.19);
  EXPECT_TRUE(throws<error>("stability limit", [&] { run(0.21); }));
}

TEST_P(StencilSolve, FailsWhenFloatFreezes) {
  const grid cells{.x = {1000}, .y = {3}};
  models::heat<float> model(ctx(), cells, {.diffusivity = 1e-3});
  state<float> x(ctx(), cells.sample<float>(
                            [](double at) { return 0.5 + 0.1 * std::sin(two_pi * at / 1000); }));
  const solve_options options = routed({.method = method::euler, .dt = 1});
  EXPECT_EQ(failure_of([&] { solve(model, x, {0, 2e7}, options); }).cause(), ending::unresolved);
}

TEST_P(Stencil, NeedsAtMostFourCopiesForRk4) {
  models::gray_scott<double> model(ctx(), {.x = {300}, .y = {200}}, {},
                                   {.boundaries = {{neumann(0)}}});
  state<double> x(ctx(), random_values(model.size(), 1));
  const auto copies = [&](path way, double steps) {
    ctx().reset_peak_memory();
    solve(model, x, {0, steps / 2}, {.method = method::rk4, .dt = 0.5, .path = way});
    return static_cast<double>(ctx().memory().peak) / (8 * static_cast<double>(model.size()));
  };
  for (const path way : {path::automatic, path::fused}) {
    const double short_run = copies(way, 4);
    EXPECT_LT(short_run, 4.1);
    EXPECT_NEAR(copies(way, 400), short_run, 0.001);
  }
}

TEST_P(Stencil, ObservablesLeaveOutMaskedCells) {
  heat model(ctx(), {.x = {5}}, {}, {.mask = {0, 1, 1, 1, 0}});
  const state<double> x(ctx(), {-50, 1, 2, 6, 70});
  const std::vector<observable<double>> all{models::mean(model, "u"), models::minimum(model, "u"),
                                            models::maximum(model, "u")};
  EXPECT_LT(largest_difference(measure(all, snapshot<double>(ctx(), 0, x)), std::vector{3, 1, 6}),
            1e-15);
}

// Heat has the widest shapes of tile and march. The sizes fill an H100 with tiles, and go past
// that.
TEST_F(StencilOnGpu, TakesEulerStepsAsOdeintDoes) {
  for (const grid& cells : {grid{{3}, {5}}, grid{{113}, {81}}, grid{{1000}, {1000}},
                            grid{{997}, {1013}}, grid{{1501}, {1203}}, grid{{2048}, {1100}}}) {
    for (const condition& wall : {periodic(), robin(1, 2, 3)}) {
      const std::vector<double> sources = random_values(cells.cells(), 2);
      for (const per_cell& source : {per_cell(1), per_cell(sources)}) {
        heat model(ctx(), cells, {1, source}, {.boundaries = {{wall}}});
        state<double> x(ctx(), random_values(model.size(), 1));
        state<double> plain = x;
        solve(model, x, {0, 7.7}, {.method = method::euler, .dt = 0.1, .path = path::resident});
        solve(model, plain, {0, 7.7}, {.method = method::euler, .dt = 0.1, .path = path::odeint});
        EXPECT_LT(largest_difference(x.to_host(), plain.to_host()), 1e-13) << cells.x.cells;
      }
    }
  }
}

// Heat enters at the far side, where every index is past 2^31.
template <template <real> class Model, real T>
void expect_resident(const context& ctx, const grid& cells) {
  Model<T> model(ctx, cells);
  std::vector<T> start = random_values<T>(model.size(), 1, 0.1);
  for (T& value : start) value += 1;
  for (const method scheme : {method::euler, method::rk4}) {
    state<T> x(ctx, start);
    state<T> plain = x;
    const auto result = solve(model, x, {0, 0.1}, {.method = scheme, .dt = 0.005});
    solve(model, plain, {0, 0.1}, {.method = scheme, .dt = 0.005, .path = path::fused});
    EXPECT_TRUE(result.path == path::resident ||
                !is_sure_to_fit(ctx, cells, model.size() / cells.cells()))
        << result.reason << ' ' << __PRETTY_FUNCTION__;
    EXPECT_LT(largest_difference(x.to_host(), plain.to_host()),
              200 * std::numeric_limits<T>::epsilon());
  }
}

template <template <real> class... Models>
void expect_all_resident(const context& ctx, const grid& cells) {
  (expect_resident<Models, float>(ctx, cells), ...);
  (expect_resident<Models, double>(ctx, cells), ...);
}

// Whether a model's kernels fit the registers depends on how they are compiled.
TEST_F(StencilOnGpu, KeepsBuiltInModelsResident) {
  for (const grid& cells : {grid{{501}}, grid{{113}, {81}}, grid{{37}, {29}, {21}}}) {
    SCOPED_TRACE(cells.dimensions());
    expect_all_resident<models::brusselator, models::burgers, models::ginzburg_landau,
                        models::gray_scott, models::heat, models::wave>(ctx(), cells);
    if (cells.dimensions() < 3) expect_all_resident<models::shallow_water>(ctx(), cells);
  }
}

TEST_F(StencilOnGpu, TakesMoreThanTwoBillionValues) {
  constexpr index_t states = 4;
  for (const grid& cells : {grid{{46'001}, {47'003}}, grid{{1300}, {1301}, {1280}}}) {
    if (detail::spare_memory(ctx()) < (states + 1) * sizeof(float) * cells.cells())
      GTEST_SKIP() << "it needs 43 GB";
    const int last = cells.dimensions() - 1;
    const auto high = static_cast<side>(2 * last + 1);
    const auto low = static_cast<side>(2 * last);
    models::heat<float> model(ctx(), cells, {.source = 1},
                              {.boundaries = {{neumann(0), {low}}, {dirichlet(5), {high}}}});
    models::heat<float> line(ctx(), {{20}}, {.source = 1},
                             {.boundaries = {{neumann(0)}, {dirichlet(5), {side::x_high}}}});
    ASSERT_GT(model.size(), index_t{1} << 31);
    const index_t plane = model.size() / cells.along(last).cells;
    for (const path way : {path::resident, path::fused}) {
      const solve_options options{.method = method::rk4, .dt = 0.1, .path = way};
      state<float> x(ctx(), model.size(), 2);
      state<float> expected(ctx(), 20, 2);
      solve(model, x, {0, 0.3}, options);
      solve(line, expected, {0, 0.3}, options);
      for (index_t depth = 0; depth < 20; ++depth) {
        EXPECT_NEAR(x.at(model.size() - 1 - depth * plane), expected.at(19 - depth), 1e-5);
        EXPECT_NEAR(x.at(model.size() - (depth + 1) * plane), expected.at(19 - depth), 1e-5);
      }
      const snapshot<float> all(ctx(), 0, x);
      EXPECT_NEAR(models::minimum(model, "u").measure(all)[0], 2.3, 1e-5);
      EXPECT_NEAR(models::maximum(model, "u").measure(all)[0], expected.at(19), 1e-5);
    }
  }
}

}  // namespace
}  // namespace rhodes::test
