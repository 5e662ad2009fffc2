#include "pair_of_solves.hpp"
#include "support/graphs.hpp"

#include <rhodes/equations.hpp>
#include <rhodes/integrators/events.hpp>
#include <rhodes/integrators/integrator.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/adaptive_kuramoto.hpp>
#include <rhodes/models/diffusion.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/models/observables.hpp>
#include <rhodes/models/swing.hpp>

#include <numbers>

namespace rhodes::test {
namespace {

using values = std::vector<double>;
RHODES_RANKS_SUITE(SplitNetwork);

const network_options by_edge{.formulation = formulation::gather, .separate = false};

graph awkward(index_t nodes, direction way = direction::directed) {
  return {nodes, awkward_edges(nodes, 4 * nodes), way};
}

template <class Model>
void expect_fixed_steps_to_agree(const context& all, const graph& topology, const char* parameter) {
  Model split(all, topology);
  Model whole(all.alone(), topology, {}, by_edge);
  const values array = random_values(topology.nodes(), 2);
  split.set(parameter, array);
  whole.set(parameter, array);
  EXPECT_EQ(split.get(parameter), whole.get(parameter));
  EXPECT_EQ(world().sum(split.size()), whole.size());
  constexpr double rounding = 100 * std::numeric_limits<typename Model::value_type>::epsilon();
  for (const method which : {method::euler, method::rk4, method::low_storage, method::dopri5}) {
    const solve_options options{.method = which, .dt = 0.05, .fixed_step = true};
    EXPECT_LT(pair_of_solves(split, whole, options).difference, rounding) << name_of(which);
  }
}

TEST_P(SplitNetwork, FixedStepsAgreeWithOneProcessToRounding) {
  for (const graph& topology :
       {awkward(1), awkward(2), awkward(101), awkward(37, direction::skew), star(50), graph(5, {}),
        lattice_graph({7, 9}), complete_graph(11, 0.1)}) {
    expect_fixed_steps_to_agree<models::kuramoto<double>>(all(), topology, "omega");
    expect_fixed_steps_to_agree<models::swing<float>>(all(), topology, "power");
    expect_fixed_steps_to_agree<models::adaptive_kuramoto<double>>(all(), topology, "omega");
  }
}

TEST_P(SplitNetwork, NoiseIsThatOfOneProcess) {
  for (const index_t nodes : {2, 301}) {
    models::adaptive_kuramoto<double> split(all(), awkward(nodes));
    models::adaptive_kuramoto<double> whole(alone(), awkward(nodes), {}, by_edge);
    for (const method which : {method::euler, method::heun, method::sra1}) {
      const solve_options options{
          .method = which, .dt = 0.03, .noise = 0.5, .noise_by_field = {1, 0.2}};
      EXPECT_LT(pair_of_solves(split, whole, options, 0.2).difference, 1e-14) << name_of(which);
    }
  }
}

TEST_P(SplitNetwork, AModeOfARingDecaysAtItsKnownRate) {
  constexpr index_t nodes = 50;
  constexpr double turn = 2 * std::numbers::pi * 3 / nodes;
  models::diffusion<double> model(all(), ring_graph(nodes));
  values mode(model.nodes());
  for (index_t i = 0; i < model.nodes(); ++i)
    mode[i] = std::cos(turn * static_cast<double>(model.layout().site_number(i)));
  for (const method which : {method::dopri5, method::rkc}) {
    state<double> x(all(), mode);
    integrator<double> run(model, x, 0, {.method = which, .rtol = 1e-9, .atol = 1e-9});
    run.advance_to(1);
    run.advance_to(2);
    values expected = mode;
    for (double& value : expected) value *= std::exp(-4 * (1 - std::cos(turn)));
    EXPECT_LT(largest_difference(x.to_host(), expected), 1e-6);
  }
}

TEST_P(SplitNetwork, AllRanksTakeTheAdaptiveStepsOfOneProcess) {
  for (const index_t nodes : {2, 101}) {
    models::adaptive_kuramoto<double> split(all(), awkward(nodes));
    models::adaptive_kuramoto<double> whole(alone(), awkward(nodes), {}, by_edge);
    for (const solve_options& options :
         std::vector<solve_options>{{.path = path::fused},
                                    {.method = method::dop853, .dt = 3},
                                    {.atols = random_values(whole.size(), 3, 1e-5)},
                                    {.method = method::cash_karp, .path = path::odeint},
                                    {.method = method::bulirsch_stoer}}) {
      EXPECT_LT(pair_of_solves(split, whole, options, 3).difference, 1e-9);
    }
  }
}

TEST_P(SplitNetwork, ObservablesAreOfTheWhole) {
  models::kuramoto<double> model(all(), awkward(3));
  const values phases{0.5, 2, -1};
  const state<double> x(all(), model.part_of(phases));
  const values found = measure<double>({models::order_parameter(model), models::mean(model, "x"),
                                        models::minimum(model, "x"), models::maximum(model, "x")},
                                       {all(), 0, x});
  const double sines = std::sin(0.5) + std::sin(2) - std::sin(1);
  const double cosines = std::cos(0.5) + std::cos(2) + std::cos(1);
  EXPECT_LT(largest_difference(found, values{std::hypot(sines, cosines) / 3,
                                             std::atan2(sines, cosines), 0.5, -1, 2}),
            1e-15);
}

struct above_two {
  RHODES_FN double operator()(const moment<double>& x, index_t i = 0) const { return x[i] - 2; }
};

solve_options firing(const network<double>& model) {
  const index_t nodes = model.layout().whole().sites;
  const auto fire = [nodes](const occurrence<double>& now) {
    const index_t next = (now.index() + 1) % nodes;
    now.set(now.index(), 0);
    now.set(next, 0.9 * now.get(next));
    return now.time() > 4 ? reaction::stop : reaction::go_on;
  };
  return {.events = {on_each_crossing(model.nodes(), above_two{}, crossing::rising, fire)}};
}

TEST_P(SplitNetwork, EventsCutTheStepsOfAllRanksAndAKeptRunGoesOnAnywhere) {
  for (const index_t nodes : {3, 21}) {
    const values omega = random_values(nodes, 4, 2);
    const values start = random_values(nodes, 5);
    models::kuramoto<double> split(all(), awkward(nodes), {.coupling = 0.2, .omega = omega});
    models::kuramoto<double> whole(alone(), awkward(nodes), {.coupling = 0.2, .omega = omega},
                                   by_edge);
    state<double> x(alone(), start);
    const auto expected = solve(whole, x, {0, 20}, firing(whole));
    EXPECT_EQ(expected.ending, ending::event);

    std::optional<checkpoint> kept;
    for (int leg = 0; leg < 5; ++leg) {
      network<double>& model = leg % 2 == 0 ? split : whole;
      state<double> part(model.context(), model.part_of(start));
      checkpoint last;
      solve_options options = firing(model);
      options.resume = kept;
      options.on_warning = [](const std::string&) {};
      options.on_checkpoint = [&last](checkpoint& made) { last = made; };
      if (leg < 4 && (leg % 2 == 1 || is_last()))
        options.on_progress = [leg](const progress& now) { return now.time < 0.5 * (leg + 1); };
      const auto found = solve(model, part, {0, 20}, options);
      kept = from_first(last);
      EXPECT_EQ(found.ending, leg < 4 ? ending::cancelled : ending::event);
      if (leg < 4) continue;
      EXPECT_EQ(found.steps, expected.steps);
      EXPECT_EQ(found.events.size(), expected.events.size());
      EXPECT_EQ(found.events.back().index, expected.events.back().index);
      EXPECT_LT(largest_difference(part.to_host(), model.part_of(x.to_host())), 1e-9);
    }
  }
}

TEST_P(SplitNetwork, ItIsSteadyOnlyWhenEveryRankIs) {
  models::diffusion<double> split(all(), lattice_graph({12}));
  models::diffusion<double> whole(alone(), lattice_graph({12}), {}, by_edge);
  const pair_of_solves both(split, whole, {.steady = 1e-3}, 1e4);
  EXPECT_EQ(both.found.ending, ending::steady);
  EXPECT_LT(both.difference, 1e-9);
}

TEST_P(SplitNetwork, ATextKeepsItsNumbersParametersAndEvents) {
  const auto written = model_definition::parse(R"toml(
    kind = "network"
    parameters = { next = 0.7, fired = 0 }
    node_parameters = { a = "uniform:0.5,1.5" }
    edge_parameters = { b = "uniform:0,1" }
    edges.pull = "weight * b * a_j * (v_j - v_i) * cos(node_j)"
    equations.v = "a + 0.1 * pull + node / nodes - 0.01 * fired"
    events = [{ when = "v > 1 + a - node / 50", set = { v = "node / 100", fired = "fired + a" } },
              { when = "t > next", set = { v = "v * a / 2 + node / 50", next = "next + 0.7" } }]
  )toml");
  const auto split = written.make<double>(all(), awkward(14));
  const auto whole = written.make<double>(alone(), awkward(14), by_edge);
  const pair_of_solves both(*split, *whole, {}, 2);
  EXPECT_GT(both.found.events.size(), 5);
  EXPECT_LT(both.difference, 1e-9);
  EXPECT_EQ(split->get("fired"), whole->get("fired"));
}

TEST_P(SplitNetwork, AValueThatOverflowsOnOneRankStopsAllAtTheLastGoodState) {
  models::diffusion<double> model(all(), graph(6, {}));
  model.set("source", values{1, 1, 1, 1, 1, 1e307});
  state<double> x(all(), model.size(), 0);
  const solve_error failed =
      failure_of([&] { solve(model, x, {0, 100}, {.method = method::euler, .dt = 1}); });
  EXPECT_EQ(failed.time(), 17);
  EXPECT_EQ(measure<double>({models::minimum(model, "x")}, {all(), 0, x})[0], 17);
}

TEST_P(SplitNetwork, AnObserverThatThrowsOnOneRankEndsAll) {
  models::kuramoto<double> model(all(), ring_graph(4000, 200));
  state<double> x(all(), model.size(), 0);
  const auto observe = [](const snapshot<double>& saved) {
    if (is_last() && saved.time() > 0) throw input_error("the disk is full");
  };
  const solve_options options{.method = method::euler, .dt = 0.001, .save_every = 0.002};
  EXPECT_REFUSED("the disk is full", solve(model, x, {0, 1e7}, options, observe));
  EXPECT_EQ(solve(model, x, {0, 0.002}, options).steps, 2);
}

TEST_P(SplitNetwork, WhatCannotBeSplitIsRefused) {
  if (world().size() == 1) {
    EXPECT_FALSE(models::kuramoto<double>(all(), ring_graph(9)).layout().is_split());
    return;
  }
  using model_type = models::kuramoto<double>;
  const graph ring = ring_graph(9);
  const auto is_refused = [](const char* words, const auto& action) {
    EXPECT_TRUE(throws<split_error>(words, action)) << words;
  };
  is_refused("a small system", [&] { const models::lorenz<double> system(all()); });
  is_refused("delays", [&] { const model_type model(all(), ring, {}, {.delays = {1}}); });
  is_refused("complete graph", [&] { const model_type model(all(), complete_graph(5000)); });
  is_refused("dense", [&] { const model_type model(all(), ring, {}, {formulation::dense}); });
  EXPECT_REFUSED("different graphs", model_type(all(), is_last() ? ring_graph(9, 4) : ring));

  model_type model(all(), ring);
  state<double> x(all(), model.size());
  const auto solving = [&](const solve_options& options) {
    return [&, options] { solve(model, x, {0, 1}, options); };
  };
  is_refused("rosenbrock", solving({.method = method::rosenbrock}));
  is_refused("symplectic", solving({.method = method::verlet, .dt = 0.1}));
  is_refused("whole state", solving({.events = {on_crossing(above_two{})}}));
  EXPECT_REFUSED("rank's own sites", solving({.events = {on_each_crossing(9, above_two{})}})());
  EXPECT_REFUSED("see part_of", solve(model, state<double>(all(), 9), {0, 1}));
  EXPECT_REFUSED("another context", solve(model, state<double>(alone(), model.size()), {0, 1}));
  EXPECT_REFUSED("needs a whole model", sweep(model, members(2), x, {0, 1}));
}

}  // namespace
}  // namespace rhodes::test
