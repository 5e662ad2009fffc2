#include "pair_of_solves.hpp"
#include "support/scratch_folder.hpp"

#include <rhodes/equations.hpp>
#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/observables.hpp>

#include <numbers>

namespace rhodes::test {
namespace {

using values = std::vector<double>;
RHODES_RANKS_SUITE(SplitGrid);

const solve_options few_steps{.method = method::rk4, .dt = 0.002, .path = path::fused};

template <real T = double>
pair_of_solves solve_both(const context& all, const model_definition& written, const grid& cells,
                          const stencil_options& walls, const solve_options& options, double end) {
  const auto split = written.make<T>(all, cells, walls);
  const auto whole = written.make<T>(all.alone(), cells, walls);
  for (const parameter_info& each : whole->parameters()) {
    if (each.kind != parameter_kind::per_cell || !each.value) continue;
    split->set(each.name, random_values(each.size, 9));
    whole->set(each.name, random_values(each.size, 9));
    EXPECT_EQ(split->get(each.name), whole->get(each.name));
  }
  EXPECT_EQ(split->part_of(std::vector<T>(whole->size())).size(), written.start(*split).size());
  return {*split, *whole, options, end};
}

// From one that only a single rank can hold to ones that split unevenly.
std::vector<grid> awkward_grids() {
  return {{.x = {5}},
          {.x = {43, 0.7}},
          {.x = {70}, .y = {7}},
          {.x = {6, 2}, .y = {23, 0.9, 3}},
          {.x = {5}, .y = {6}, .z = {14}}};
}

TEST_P(SplitGrid, FixedStepsAgreeWithOneProcessToRounding) {
  for (const char* name : {"heat", "gray-scott", "burgers", "cahn-hilliard"}) {
    const auto written = model_definition::built_in(name);
    const auto on_all = [&written](const condition& wall) {
      std::vector<boundary> all{{wall}};
      if (written.name() == "cahn-hilliard") all.push_back({wall, {}, "mu"});
      return all;
    };
    for (const grid& cells : awkward_grids()) {
      for (const stencil_options& walls :
           std::vector<stencil_options>{{},
                                        {on_all(dirichlet(0.3))},
                                        {on_all(robin(1, 2, 0.5)), scattered_obstacles(cells)},
                                        {{}, scattered_obstacles(cells)}}) {
        EXPECT_LT(solve_both(all(), written, cells, walls, few_steps, 0.01).difference, 1e-14)
            << name << " on " << cells.cells() << " cells";
      }
      EXPECT_LT(solve_both<float>(all(), written, cells, {}, few_steps, 0.01).difference, 1e-6);
    }
  }
}

TEST_P(SplitGrid, EveryKindOfMethodTakesTheStepsOfOneProcess) {
  const auto wave = model_definition::built_in("wave");
  for (const grid& cells : {grid{.x = {7}}, grid{.x = {9}, .y = {14}}}) {
    for (const solve_options& options :
         std::vector<solve_options>{{.method = method::heun, .dt = 0.01, .save_at = {0.333}},
                                    {.method = method::low_storage, .dt = 0.03},
                                    {.method = method::verlet, .dt = 0.03},
                                    {.method = method::adams_bashforth_moulton, .dt = 0.01},
                                    {.method = method::tsit5}}) {
      const auto split = wave.make<double>(all(), cells);
      const auto whole = wave.make<double>(alone(), cells);
      EXPECT_LT(pair_of_solves(*split, *whole, options).difference, 1e-12)
          << name_of(options.method);
    }
  }
}

TEST_P(SplitGrid, ARankWithNoCellsJoinsEverySumOfAPass) {
  const auto written = model_definition::parse(R"toml(
    kind = "stencil"
    auxiliary.level = "mean(u)"
    equations.u = "lap(u) - level"
  )toml");
  for (const method which : all_methods()) {
    if (which == method::rosenbrock || which == method::verlet || which == method::symplectic4)
      continue;
    solve_options options{.method = which, .dt = 0.05, .save_every = 0.33};
    EXPECT_LT(solve_both(all(), written, {.x = {4}}, {}, options, 1).difference, 1e-6);
    if (which == method::bulirsch_stoer) continue;
    options.steady = 0.2;
    const pair_of_solves both = solve_both(all(), written, {.x = {4}}, {}, options, 9);
    EXPECT_EQ(both.found.ending, ending::steady) << name_of(which);
    EXPECT_LT(both.difference, 1e-6) << name_of(which);
  }
}

TEST_P(SplitGrid, NoiseIsThatOfOneProcess) {
  const auto written = model_definition::built_in("gray-scott");
  for (const grid& cells : awkward_grids()) {
    for (const method which : {method::euler, method::heun, method::sra1}) {
      const solve_options options{.method = which,
                                  .dt = 0.01,
                                  .noise = 0.5,
                                  .noise_by_field = {1, 0.2},
                                  .path = path::fused};
      for (const stencil_options& walls :
           std::vector<stencil_options>{{}, {{{neumann()}}, scattered_obstacles(cells)}})
        EXPECT_LT(solve_both(all(), written, cells, walls, options, 0.055).difference, 1e-14);
    }
  }
}

TEST_P(SplitGrid, AModeDecaysAtItsKnownRateAndNoRankHoldsTheWhole) {
  const grid cells{.x = {64}, .y = {600}};
  constexpr double along_x = 2 * std::numbers::pi * 5 / 64;
  constexpr double along_y = 2 * std::numbers::pi * 70 / 600;
  all().reset_peak_memory();
  models::heat<double> model(all(), cells);
  values mode = model.part_of(
      cells.sample([](double x, double y) { return std::sin(along_x * x + along_y * y); }));
  state<double> u(all(), mode);
  solve(model, u, {0, 0.2}, {.method = method::rk4, .dt = 0.02});
  for (double& value : mode) value *= std::exp(-0.4 * (2 - std::cos(along_x) - std::cos(along_y)));
  EXPECT_LT(largest_difference(u.to_host(), mode), 1e-9);
  EXPECT_LT(all().memory().peak, 5 * cells.cells() * sizeof(double) / world().size());
}

TEST_P(SplitGrid, AnUnstableStepInOneSlabStopsAllRanks) {
  for (const method which : {method::euler, method::heun, method::low_storage}) {
    for (const index_t count : {7, 40}) {
      models::heat<double> model(all(), {.x = {count}});
      values start(count, 1);
      start[count - 2] = 2;
      state<double> u(all(), model.part_of(start));
      const solve_error failed =
          failure_of([&] { solve(model, u, {0, 30}, {.method = which, .dt = 1.5}); });
      EXPECT_EQ(failed.cause(), ending::unstable) << failed.what();
      EXPECT_EQ(world().from_each(failed.time()), values(world().size(), failed.time()));
    }
  }
}

TEST_P(SplitGrid, ObservablesLeaveOutObstacles) {
  const grid cells{.x = {4}, .y = {13}};
  const std::vector<std::uint8_t> mask = scattered_obstacles(cells);
  const models::heat<double> model(all(), cells, {}, {{}, mask});
  values field = random_values(cells.cells(), 3);
  double sum = 0;
  for (std::size_t i = 0; i < mask.size(); ++i)
    (mask[i] != 0 ? sum : field[i]) += field[i] + 1 - mask[i];
  const state<double> u(all(), model.part_of(field));
  const values found =
      measure<double>({models::mean(model, "u"), models::maximum(model, "u")}, {all(), 0, u});
  EXPECT_NEAR(found[0], sum / static_cast<double>(std::ranges::count(mask, 1)), 1e-15);
  EXPECT_LT(found[1], 1);
}

TEST_P(SplitGrid, ATextKeepsItsPositionsPassesAndEvents) {
  const auto written = model_definition::parse(R"toml(
    kind = "stencil"
    order = 4
    cell_parameters.k = "1 + 0.5 * sin(y)"
    auxiliary = { w = "lap(u) * k", total = "mean(w * w)", top = "maximum(u)" }
    equations.u = "0.1 * diffusion(k, u) - 0.01 * lap(w) + 0.01 * dxy(u * y) + cos(x * y) + 1 / (total + top)"
    events = [{ when = "u > 1.1 + 0.01 * y", set = { u = "0.9 + 0.001 * y" } }]
  )toml");
  const grid cells{.x = {9}, .y = {41, 1, -3}};
  const solve_options options{.method = method::rk4, .dt = 0.02};
  for (const stencil_options& walls : std::vector<stencil_options>{
           {}, {{{neumann(0.1)}, {neumann(0.1), {}, "w"}}, scattered_obstacles(cells)}}) {
    const pair_of_solves both = solve_both(all(), written, cells, walls, options, 0.5);
    EXPECT_GT(both.found.events.size(), 3);
    EXPECT_LT(both.difference, 1e-11);
  }
}

TEST_P(SplitGrid, ALargeStateReachesRankZeroInPieces) {
  const auto model =
      model_definition::built_in("wave").make<float>(all(), {.x = {701}, .y = {503}});
  const std::vector<float> whole = random_values<float>(model->layout().whole().size(), 2);
  const state<float> x(all(), model->part_of(whole));
  std::vector<float> seen;
  model->gather(x, [&](index_t first, std::span<const float> piece) {
    EXPECT_EQ(first, std::ssize(seen));
    EXPECT_TRUE(world().size() == 1 || std::ssize(piece) < model->grid().cells());
    seen.insert(seen.end(), piece.begin(), piece.end());
  });
  EXPECT_TRUE(is_first() ? seen == whole : seen.empty());
}

TEST_P(SplitGrid, ACheckpointIsNeverWholeOnARankUnlessItIsCopied) {
  const scratch_folder folder;
  const std::string own = is_first() ? folder / "c" : "";
  const std::vector<char> name = world().join(std::vector(own.begin(), own.end()));
  const std::string file(name.begin(), name.end());
  const auto written = model_definition::built_in("wave");
  const grid cells{.x = {701}, .y = {403}};
  const auto split = written.make<float>(all(), cells);
  const auto whole = written.make<float>(alone(), cells);
  const std::vector<float> start = random_values<float>(whole->size(), 2);
  const auto is_whole_here = [](const checkpoint& made) {
    return detail::checkpoint_access::find<std::vector<float>>(made, "solve/x").is_in_memory();
  };
  const solve_options steps{.method = method::euler, .dt = 0.125, .path = path::fused};

  checkpoint copy;
  solve_options options = steps;
  options.on_checkpoint = [&](checkpoint& made) {
    write_checkpoint(file, made);
    EXPECT_EQ(is_whole_here(made), world().size() == 1);
    copy = made;
  };
  state<float> part(all(), split->part_of(start));
  solve(*split, part, {0, 0.125}, options);
  const std::vector<float> reached = split->gather(part);
  EXPECT_TRUE(!is_first() || copy.get<std::vector<float>>("solve/x") == reached);

  state<float> expected(alone(), start);
  solve(*whole, expected, {0, 0.25}, steps);
  for (rhs<float>* model : {split.get(), whole.get()}) {
    options = steps;
    options.resume = read_checkpoint(file, model->context().ranks());
    state<float> x(model->context(), model->size(), 0);
    solve(*model, x, {0, 0.25}, options);
    EXPECT_LT(largest_difference(x.to_host(), model->part_of(expected.to_host())), 1e-6);
    EXPECT_EQ(is_whole_here(*options.resume), !model->layout().is_split());
  }

  const checkpoint opened = read_checkpoint(file, world());
  world().together([] {});
  if (is_first()) std::ofstream(file) << std::string(1 << 22, 'x');
  world().together([] {});
  if (world().size() > 1) {
    EXPECT_REFUSED("has changed", opened.get<std::vector<float>>("solve/x"));
  }
}

TEST_P(SplitGrid, BoundariesThatNeedTheWholeAreRefused) {
  const auto wave = model_definition::built_in("wave");
  const stencil_options mixed{{{dirichlet(), {}, "u"}, {periodic(), {}, "v"}}};
  EXPECT_NE(wave.make<double>(alone(), {.x = {20}}, mixed), nullptr);
  if (world().size() == 1) return;
  EXPECT_TRUE(throws<split_error>("only some fields", [&] {
    static_cast<void>(wave.make<double>(all(), {.x = {20}}, mixed));
  }));
  EXPECT_REFUSED("different grids", wave.make<double>(all(), {.x = {is_last() ? 21 : 20}}));
}

}  // namespace
}  // namespace rhodes::test
