// Members side by side, held to solves of each alone and to closed forms.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/graphs.hpp"

#include <rhodes/equations.hpp>
#include <rhodes/integrators/events.hpp>
#include <rhodes/integrators/solve.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/adaptive_kuramoto.hpp>
#include <rhodes/models/cahn_hilliard.hpp>
#include <rhodes/models/diffusion.hpp>
#include <rhodes/models/gray_scott.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/models/wave.hpp>
#include <rhodes/rhs/network/generators.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Batch);
RHODES_FORMULATION_SUITE(BatchFormulation, true);

using numbers = std::vector<double>;

numbers drawn(index_t count, std::uint64_t seed = 1) {
  numbers all(count);
  for (index_t i = 0; i < count; ++i) all[i] = random_sequence{seed}.uniform(i);
  return all;
}

numbers listed(std::span<const double> part) { return {part.begin(), part.end()}; }

bool is_side_by_side(const sweep_result<double>& found) {
  return found.reason.find("one after another") == std::string::npos;
}

void expect_member(const sweep_result<double>& found, index_t member, rhs<double>& model,
                   const numbers& start, time_span span, const solve_options& options,
                   double within = 0) {
  state<double> x(model.context(), start);
  const auto alone = solve(model, x, span, options);
  const auto expect_same = [within](const numbers& ours, const numbers& theirs) {
    for (std::size_t i = 0; i < ours.size(); ++i) ASSERT_NEAR(ours[i], theirs[i], within) << i;
  };
  expect_same(listed(found.final_state(member)), x.to_host());
  EXPECT_EQ(found.reports()[member].steps, alone.steps);
  EXPECT_EQ(found.reports()[member].rejections, alone.rejections);
  EXPECT_EQ(found.reports()[member].ending, alone.ending);
  for (index_t save = 0; save < std::ssize(alone.states); ++save) {
    SCOPED_TRACE(alone.times[save]);
    expect_same(listed(found.saved(member, save)), alone.states[save]);
  }
}

/// Each member has the bits of its own solve, in one chunk and in several.
template <class Model>
void expect_as_solves(Model& model, const std::string& name, const numbers& values, time_span span,
                      const solve_options& options) {
  SCOPED_TRACE(std::string(name_of(options.method)) + " over " + name);
  const numbers start = drawn(model.size());
  const state<double> starts(model.context(), start);
  const double usual = model.get(name)[0];
  for (const index_t chunk : {0, 2}) {
    const auto found =
        sweep(model, members::grid({{name, values}}), starts, span, options, {.chunk = chunk});
    EXPECT_TRUE(is_side_by_side(found)) << found.reason;
    solve_options alone = options;
    alone.path = found.path;
    for (alone.member = 0; alone.member < std::ssize(values); ++alone.member) {
      model.set(name, values[alone.member]);
      expect_member(found, alone.member, model, start, span, alone);
    }
    model.set(name, usual);
  }
}

solve_options staged(method which) {
  return {.method = which,
          .dt = is_adaptive(which) ? std::nullopt : std::optional(0.01),
          .save_at = {0, 0.0137, 0.2, 0.5},
          .stop_at = {0.3},
          .path = which == method::adams_bashforth_moulton ? path::odeint : path::fused};
}

TEST_P(Batch, EveryMethodGivesEachMemberItsOwnSolve) {
  models::kuramoto<> network(ctx(), graph(37, awkward_edges(37, 120)));
  models::gray_scott<> grid(ctx(), {.x = {7}, .y = {5}});
  models::lorenz<> system(ctx());
  for (const method which : all_methods()) {
    if (which == method::bulirsch_stoer || which == method::verlet || which == method::symplectic4)
      continue;
    expect_as_solves(network, "coupling", {0.1, 3, 9}, {0, 0.5}, staged(which));
    expect_as_solves(grid, "du", {0.01, 0.5, 3}, {0, 0.5}, staged(which));
    expect_as_solves(system, "rho", {1, 28, 60}, {0, 0.5}, staged(which));
  }
  models::wave<> string(ctx(), {.x = {33}});
  for (const method which : {method::verlet, method::symplectic4})
    expect_as_solves(string, "speed", {0.5, 1, 2}, {0, 0.5}, staged(which));
}

constexpr const char* held_up = R"toml(kind = "stencil"
parameters.k = 1
auxiliary.m = "mean(u^2)"
equations.u = "lap(u) + k * (1 - m) * u + (t > 0.105) * sin(k * t)"
)toml";

TEST_P(Batch, PassesEdgeVariablesAndLargeMembers) {
  models::cahn_hilliard<> passes(ctx(), {.x = {43}, .y = {31}});
  models::adaptive_kuramoto<> edges(ctx(), graph(597, awkward_edges(597, 2000)));
  const auto reducing = model_definition::parse(held_up).make(ctx(), grid{.x = {43}, .y = {31}});
  for (const method which : {method::rk4, method::dopri5}) {
    expect_as_solves(passes, "gamma", {0.1, 0.3, 0.5}, {0, 0.5}, staged(which));
    expect_as_solves(edges, "rate", {0.1, 1, 9}, {0, 0.5}, staged(which));
    expect_as_solves(*reducing, "k", {0.5, 2, 4}, {0, 0.5}, staged(which));
  }
}

// u rises at the rate 1 from the time k, which is off the grid of steps.
TEST_P(Batch, EachMemberStopsAtItsOwnSwitch) {
  const auto model = model_definition::parse(
                         "kind = 'stencil'\nparameters.k = 1\nequations.u = 'lap(u) + (t > k)'")
                         .make(ctx(), grid{.x = {40}});
  const numbers times{0.0123, 0.2, 0.4567};
  for (const method which : {method::euler, method::rk4, method::dopri5}) {
    const auto found = sweep(*model, members::grid({{"k", times}}), state<double>(ctx(), 40, 0.0),
                             {0, 0.5}, staged(which));
    EXPECT_TRUE(is_side_by_side(found)) << found.reason;
    for (index_t member = 0; member < 3; ++member) {
      EXPECT_NEAR(found.final_state(member)[3], 0.5 - times[member], 1e-12);
      EXPECT_NEAR(found.saved(member, 1)[3], std::max(0.0137 - times[member], 0.0), 1e-12);
      EXPECT_TRUE(is_adaptive(which) || found.reports()[member].steps <= 51);
    }
  }
}

TEST_P(Batch, ASweepOfOneIsASolve) {
  models::kuramoto<> small(ctx(), graph(37, awkward_edges(37, 120)));
  models::kuramoto<> large(ctx(), random_regular_graph(3000, 4, 1));
  models::gray_scott<> grid(ctx(), {.x = {64}, .y = {48}});
  models::lorenz<> system(ctx());
  for (rhs<double>* model : std::initializer_list<rhs<double>*>{&small, &large, &grid, &system}) {
    for (const method which : {method::rk4, method::dopri5, method::rkc, method::heun}) {
      solve_options options = staged(which);
      options.path = path::automatic;
      if (which == method::heun) options.noise = 0.01;
      const numbers start = drawn(model->size());
      const auto found = sweep(*model, members(1), state<double>(ctx(), start), {0, 0.5}, options);
      expect_member(found, 0, *model, start, {0, 0.5}, options);
    }
  }
}

TEST_P(BatchFormulation, MembersAgreeWithTheirSolves) {
  models::kuramoto<> model(ctx(), graph(150, awkward_edges(150, 4000)), {}, forced());
  const numbers start = drawn(model.size());
  const numbers couplings{0.1, 0.5, 1};
  const solve_options options{.method = method::rk4, .dt = 0.01, .path = path::fused};
  const auto found = sweep(model, members::grid({{"coupling", couplings}}),
                           state<double>(ctx(), start), {0, 0.2}, options);
  EXPECT_TRUE(is_side_by_side(found)) << found.reason;
  for (index_t member = 0; member < 3; ++member) {
    model.set("coupling", couplings[member]);
    expect_member(found, member, model, start, {0, 0.2}, options, 1e-12);
  }
}

TEST_P(Batch, CompleteGraphsAndHubs) {
  for (const bool separate : {false, true}) {
    models::kuramoto<> all(ctx(), complete_graph(1500, 1e-3), {}, {.separate = separate});
    models::kuramoto<> hub(ctx(), star(20000), {}, {.separate = separate});
    expect_as_solves(all, "coupling", {0.1, 1, 2}, {0, 0.03},
                     {.method = method::rk4, .dt = 0.01, .path = path::fused});
    expect_as_solves(hub, "coupling", {1e-5, 1e-4, 1e-3}, {0, 0.1}, {.path = path::fused});
  }
}

// A mode of a periodic rod decays at k (2 - 2 cos q), and a source of its shape holds it up.
TEST_P(Batch, RodsFollowTheirOwnArrays) {
  constexpr index_t cells = 50;
  const double q = 2 * std::numbers::pi / cells;
  const auto mode = [q](index_t cell) { return std::sin(q * static_cast<double>(cell)); };
  models::heat<> rod(ctx(), {.x = {cells}});
  const auto all =
      members::grid({sweep_axis::evenly("diffusivity", 1, 40, 40)})
          .vary("source", [&](index_t m, index_t cell) { return (m % 3) * mode(cell); })
          .vary("u", [&](index_t /*member*/, index_t cell) { return mode(cell); });
  // More saves than one window holds.
  const auto found = sweep(rod, all, state<double>(ctx(), cells), {0, 3},
                           {.rtol = 1e-9, .atol = 1e-11, .save_every = 0x1p-9});
  EXPECT_TRUE(is_side_by_side(found)) << found.reason;
  EXPECT_LT(found.reports()[0].steps, found.reports()[39].steps);
  for (index_t member = 0; member < 40; ++member) {
    const double rate = static_cast<double>(member + 1) * (2 - 2 * std::cos(q));
    const double level = static_cast<double>(member % 3) / rate;
    for (index_t save = 0; save < std::ssize(found.times); ++save) {
      const double height = level + (1 - level) * std::exp(-rate * found.times[save]);
      ASSERT_NEAR(found.saved(member, save)[7], height * mode(7), 1e-7) << member << " " << save;
    }
  }
}

TEST_P(Batch, AnUnstableMemberFailsAlone) {
  models::heat<> rod(ctx(), {.x = {64}});
  const auto found =
      sweep(rod, members::grid({{"diffusivity", {1, 5.05, 2}}}), state<double>(ctx(), drawn(64)),
            {0, 30}, {.method = method::euler, .dt = 0.1});
  EXPECT_EQ(found.failure_count(), 1);
  EXPECT_EQ(found.reports()[1].ending, ending::unstable);
}

// At k dt = 1/2, Euler's steps flip a rod's finest mode for ever, where the equation damps it at
// once.
TEST_P(Batch, AMemberAtTheStabilityLimitFailsAsItsSolveDoes) {
  models::heat<> rod(ctx(), {.x = {64}}, {.diffusivity = 5});
  numbers start(64, 1);
  for (std::size_t i = 0; i < start.size(); i += 2) start[i] = 2;
  state<double> x(ctx(), start);
  const solve_options options{.method = method::euler, .dt = 0.1};
  const auto found = sweep(rod, members::grid({{"diffusivity", {1, 5, 2}}}), x, {0, 30}, options);
  EXPECT_EQ(found.failure_count(), 1);
  EXPECT_EQ(found.reports()[1].ending, ending::unstable);
  EXPECT_NEAR(found.final_state(2)[0], 1.5, 1e-12);
  EXPECT_THROW(solve(rod, x, {0, 30}, options), solve_error);
}

TEST_P(Batch, MembersHaveTheirOwnWeightsDelaysAndSeeds) {
  const std::vector<edge> edges = awkward_edges(41, 150);
  const auto weight = [](index_t m, index_t e) { return std::sin(static_cast<double>(7 * m + e)); };
  const auto delay = [](index_t m, index_t e) {
    return 0.013 * static_cast<double>((m + 1) * (e % 5));
  };
  const numbers start = drawn(41);
  const numbers seeds{5, 0, 9e15};
  const auto build = [&](const std::vector<edge>& list, const numbers& delays) {
    graph topology(41, list, direction::skew);
    topology.normalise_by_degree();
    return models::kuramoto<>(ctx(), topology, {}, {.delays = delays});
  };
  auto model = build(edges, {0.01});
  solve_options options{.method = method::heun, .dt = 0.01, .noise = 0.3, .save_at = {0.255}};
  const auto found =
      sweep(model, members::grid({{"seed", seeds}}).vary("weight", weight).vary("delay", delay),
            state<double>(ctx(), start), {0, 0.5}, options, {.chunk = 2});
  EXPECT_TRUE(is_side_by_side(found)) << found.reason;
  for (index_t member = 0; member < 3; ++member) {
    std::vector<edge> own = edges;
    numbers delays(own.size());
    for (index_t e = 0; e < std::ssize(own); ++e) {
      own[e].weight = weight(member, e);
      delays[e] = delay(member, e);
    }
    auto alone = build(own, delays);
    options.seed = static_cast<std::uint64_t>(seeds[member]);
    expect_member(found, member, alone, start, {0, 0.5}, options, 1e-13);
  }
}

// Two nodes that share one edge of weight w come together at the rate 2 w.
TEST_P(Batch, EveryMethodSweepsWeights) {
  models::diffusion<> pair(ctx(), graph(2, {{0, 1}}, direction::undirected));
  for (const method which :
       {method::dopri5, method::rosenbrock, method::rkc, method::bulirsch_stoer}) {
    const auto found =
        sweep(pair, members::grid({{"weight", {0, 0.5, 2}}}), state<double>(ctx(), {1.0, -1.0}),
              {0, 1}, {.method = which, .rtol = 1e-8});
    EXPECT_EQ(found.final_state(0)[0], 1);
    EXPECT_NEAR(found.final_state(1)[0], std::exp(-1.0), 1e-5);
    EXPECT_NEAR(found.final_state(2)[0], std::exp(-4.0), 1e-5);
  }
  EXPECT_EQ(slope_of(pair, {1, -1})[0], -2);
  const state<double> x(ctx(), 2);
  EXPECT_REFUSED("needs a network that has some",
                 sweep(pair, members::grid({{"delay", {1}}}), x, {0, 1}));
  EXPECT_REFUSED("a seed must be a whole number",
                 sweep(pair, members::grid({{"seed", {0.5}}}), x, {0, 1}));
}

TEST_P(Batch, ManyDelayedMembersShareAGraph) {
  const graph topology(597, awkward_edges(597, 5000));
  numbers delays = drawn(topology.edges());
  for (double& each : delays) each = each < 0.1 ? 0 : 0.1 * (each - 0.1);
  models::kuramoto<> model(ctx(), topology, {}, {.delays = delays});
  const numbers start = drawn(model.size());
  const sweep_axis speeds = sweep_axis::evenly("signal_speed", 0.5, 2, 35);
  for (const method which : {method::heun, method::rk4}) {
    solve_options options{.method = which, .dt = 0.01, .past = {numbers{0.5}}, .save_at = {0.123}};
    if (which == method::heun) options.noise = 0.1;
    const auto found = sweep(model, members::grid({speeds}), state<double>(ctx(), start), {0, 0.3},
                             options, {.chunk = 34});
    EXPECT_TRUE(is_side_by_side(found)) << found.reason;
    for (const index_t member : {0, 17, 34}) {
      model.set("signal_speed", speeds.value_of(member));
      options.member = member;
      expect_member(found, member, model, start, {0, 0.3}, options, 1e-12);
    }
  }
}

constexpr const char* filling = R"(kind = "network"
weighted = false
parameters = { rate = 1, dose = 0.25 }
edges.heard = "x_j - x_i"
equations.x = "rate + 0 * heard"
[[events]]
when = "x > 1"
set = { x = "x - 1" }
[[events]]
at = { first = "dose", every = 100 }
set = { rate = "2 * rate" })";

// Each node fills at its member's rate, which doubles at that member's time, and empties when full.
TEST_P(Batch, EventsActOnEachMembersStateAndParameters) {
  const auto model = model_definition::parse(filling).make(ctx(), graph(2, {{0, 1}}));
  const auto all = members::table({{"rate", {0.3, 1.1, 2.3}}, {"dose", {0.5, 1.25, 1.9}}});
  const state<double> start(ctx(), {0.0, 0.45});
  solve_options options{.max_step = 0.1, .save_every = 0.5};
  const auto found = sweep(*model, all, start, {0, 2}, options);
  EXPECT_TRUE(is_side_by_side(found)) << found.reason;
  for (index_t member = 0; member < 3; ++member) {
    const double filled = all.axes()[0].value_of(member) * (4 - all.axes()[1].value_of(member));
    EXPECT_NEAR(found.final_state(member)[0], std::fmod(filled, 1), 1e-9);
    EXPECT_NEAR(found.final_state(member)[1], std::fmod(filled + 0.45, 1), 1e-9);
    EXPECT_EQ(std::ranges::count(found.events, member, &event_record::member),
              1 + std::floor(filled) + std::floor(filled + 0.45));
  }
  EXPECT_EQ(model->get("rate")[0], 1);
  EXPECT_REFUSED("never use them", sweep(*model, members::grid({{"weight", {2}}}), start, {0, 1}));

  int calls = 0;
  options.on_progress = [&calls](const progress& /*now*/) { return ++calls % 3 != 0; };
  std::optional<checkpoint> last;
  options.on_checkpoint = [&last](checkpoint& made) { last = made; };
  sweep_result<double> resumed;
  for (; !last || !last->is_finished(); options.resume = last)
    resumed = sweep(*model, all, start, {0, 2}, options);
  EXPECT_GT(calls, 9);
  EXPECT_EQ(resumed.final_states(), found.final_states());
  EXPECT_EQ(resumed.events.size(), found.events.size());
}

TEST_P(Batch, AnActionSetsItsOwnMembersArray) {
  models::diffusion<> model(ctx(), graph(2, {{0, 1}}), {.diffusivity = 0});
  const auto doubling = at_each_time({1.0}, [&](const occurrence<double>& now) {
    model.set("source", numbers{2 * model.get("source")[0], static_cast<double>(now.member())});
    return reaction::go_on;
  });
  const auto found = sweep(model, members::grid({{"source", {1, 2, 3}}}),
                           state<double>(ctx(), 2, 0.0), {0, 2}, {.events = {doubling}});
  EXPECT_TRUE(is_side_by_side(found)) << found.reason;
  for (index_t member = 0; member < 3; ++member) {
    EXPECT_NEAR(found.final_state(member)[0], 3 * (member + 1), 1e-12);
    EXPECT_NEAR(found.final_state(member)[1], 2 * member + 1, 1e-12);
  }
}

TEST_P(Batch, ResumesToTheSameBits) {
  models::gray_scott<> model(ctx(), {.x = {9}, .y = {7}});
  const state<double> start(ctx(), drawn(model.size()));
  const auto all = members::grid({{"du", {0.01, 0.5, 3}}});
  for (const method which : {method::rk4, method::dopri5, method::dop853, method::rosenbrock,
                             method::rkc, method::adams_bashforth_moulton}) {
    solve_options options = staged(which);
    const auto whole = sweep(model, all, start, {0, 0.5}, options);
    std::optional<checkpoint> last;
    int calls = 0;
    options.on_progress = [&calls](const progress& /*now*/) { return ++calls % 3 != 0; };
    options.on_checkpoint = [&last](checkpoint& made) { last = made; };
    sweep_result<double> resumed;
    for (; !last || !last->is_finished(); options.resume = last) {
      ASSERT_LT(calls, 1000) << name_of(which);
      resumed = sweep(model, all, start, {0, 0.5}, options);
    }
    EXPECT_EQ(resumed.final_states(), whole.final_states()) << name_of(which);
    EXPECT_EQ(listed(resumed.saved(2, 2)), listed(whole.saved(2, 2))) << name_of(which);
  }
}

}  // namespace
}  // namespace rhodes::test
