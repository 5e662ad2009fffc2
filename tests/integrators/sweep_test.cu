#include "support/devices.hpp"
#include "support/plain_kuramoto.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/models/observables.hpp>
#include <rhodes/models/summaries.hpp>

#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>

namespace rhodes::test {
namespace {

namespace odeint = boost::numeric::odeint;
using values = std::vector<double>;
RHODES_ALL_ROUTES_SUITE(SweepRoute);
RHODES_DEVICE_SUITE(Sweep);

values copied(std::span<const double> part) { return {part.begin(), part.end()}; }

values by_odeint(const auto& system, values x, double end) {
  odeint::integrate_adaptive(make_controlled(1e-11, 1e-11, odeint::runge_kutta_dopri5<values>()),
                             system, x, 0.0, end, 0.01);
  return x;
}

TEST_P(SweepRoute, AMemberThatBlowsUpFailsAlone) {
  const auto model = scalar(problem::square);
  for (const method which : {method::dopri5, method::rk4}) {
    const auto result =
        sweep(*model, members::grid({{"p", {-1, 0, 1}}}), state<double>(ctx(), {1.0}), {0, 2},
              routed({.method = which, .dt = 0.001, .save_at = {0.5, 1.5}}));
    EXPECT_NEAR(result.final_state(0)[0], 1.0 / 3, 1e-6);
    EXPECT_NEAR(result.saved(0, 1)[0], 0.4, 1e-6);
    EXPECT_EQ(result.final_state(1)[0], 1);
    EXPECT_EQ(result.reports()[1].ending, ending::reached);
    EXPECT_EQ(result.failure_count(), 1);
    EXPECT_TRUE(is_failure(result.reports()[2].ending));
    EXPECT_NEAR(result.reports()[2].time, 1, which == method::rk4 ? 0.26 : 1e-4);
    EXPECT_TRUE(std::isfinite(result.final_state(2)[0]));
    EXPECT_NEAR(result.saved(2, 0)[0], 2, 1e-5);
    EXPECT_TRUE(std::isnan(result.saved(2, 1)[0]));
  }
}

TEST_P(SweepRoute, AMemberThatStallsEndsWithAdvice) {
  const auto result = sweep(*scalar(problem::linear), members::grid({{"p", {-1e9, -1}}}),
                            state<double>(ctx(), {1.0}), {0, 1}, routed({.max_steps = 2000}));
  EXPECT_EQ(result.reports()[0].ending, ending::too_many_steps);
  EXPECT_NE(result.describe(0).find("rosenbrock"), std::string::npos);
  EXPECT_NEAR(result.final_state(1)[0], std::exp(-1.0), 1e-6);
  EXPECT_LT(result.reports()[1].steps, 20);
}

struct first_value {
  RHODES_FN double operator()(view<const double> x, double /*t*/) const { return x[0]; }
};

struct adding_times {
  RHODES_FN double operator()(double sum, view<const double> /*x*/, double t) const {
    return sum + t;
  }
};

// More saves than one window holds, of y = start + p t.
TEST_P(SweepRoute, SummarisesTheSavesAfterATransient) {
  const members all = members::grid({sweep_axis::evenly("p", -1, 2, 4), {"x", {0, 10}}});
  for (const method which : {method::dopri5, method::rk4}) {
    const auto result =
        sweep(*scalar(problem::constant), all, state<double>(ctx(), 1), {0, 15},
              routed({.method = which, .dt = 0.03, .save_every = 0.01}),
              {.summaries = {summary_of("y", first_value{}), running("sum", 7, adding_times{})},
               .summarise_from = 5});
    EXPECT_TRUE(result.times.empty());
    for (int member = 0; member < 8; ++member) {
      const int rate = member / 2 - 1;
      const double start = member % 2 * 10;
      const member_summary& y = result.summary("y")[member];
      EXPECT_EQ(y.samples, 1001);
      EXPECT_NEAR(y.mean, start + 10 * rate, 1e-10);
      EXPECT_NEAR(y.min, start + min(5 * rate, 15 * rate), 1e-10);
      EXPECT_NEAR(y.max, start + max(5 * rate, 15 * rate), 1e-10);
      EXPECT_NEAR(result.summary("sum")[member].last, 7 + 10'010, 1e-8);
    }
  }
}

TEST_P(SweepRoute, SummarisesTheEndOfAMemberThatIsSteady) {
  const auto result =
      sweep(*scalar(problem::linear), members::grid({{"p", {-1, 0.1}}}),
            state<double>(ctx(), {1.0}), {0, 30}, routed({.steady = 1e-4}),
            {.summaries = {summary_of("y", first_value{}), running("t", 0, adding_times{})}});
  EXPECT_EQ(result.reports()[0].ending, ending::steady);
  for (const int member : {0, 1}) {
    EXPECT_EQ(result.summary("y")[member].samples, 2);
    EXPECT_EQ(result.summary("y")[member].last, result.final_state(member)[0]);
    EXPECT_EQ(result.summary("t")[member].last, result.reports()[member].time);
  }
}

TEST_P(SweepRoute, RunsBackwardsOverAStopAndOverNoTimeAtAll) {
  const auto model = scalar(problem::switched);
  const members all = members::grid({{"p", {1, 3}}});
  const state<double> start(ctx(), {1.0});
  for (const method which : {method::dopri5, method::euler}) {
    const solve_options options =
        routed({.method = which, .dt = 0.25, .save_every = 0.9, .stop_at = {0.7}});
    const auto result = sweep(*model, all, start, {2, 0}, options);
    ASSERT_EQ(result.times.size(), 4U);
    EXPECT_NEAR(result.saved(1, 1)[0], 1 + 3 * 0.9, 1e-13);
    EXPECT_NEAR(result.saved(1, 3)[0], 1 + 3 * 0.6, 1e-13);
    EXPECT_EQ(result.reports()[1].time, 0);
    EXPECT_EQ(sweep(*model, all, start, {1, 1}, options).saved(1, 0)[0], 1);
  }
}

TEST_P(Sweep, LorenzAgreesWithOdeintInChunksOfAnySize) {
  models::lorenz<double> model(ctx());
  const auto rho = [](index_t member) { return 0.01 * static_cast<double>(member); };
  const members all = members(3001).vary("rho", rho);
  const solve_options options{.rtol = 1e-9, .save_every = 0.3};
  const auto result = sweep(model, all, state<double>(ctx(), {1, 0, 0}), {0, 1}, options);
  for (const int member : {0, 1234, 3000}) {
    const auto lorenz = [&](const values& x, values& f, double /*t*/) {
      f = {10 * (x[1] - x[0]), x[0] * (rho(member) - x[2]) - x[1], x[0] * x[1] - 8.0 / 3 * x[2]};
    };
    EXPECT_LT(
        largest_difference(copied(result.final_state(member)), by_odeint(lorenz, {1, 0, 0}, 1)),
        1e-6);
  }
  const context small({.device = GetParam(), .memory_limit = 300'000});
  models::lorenz<double> cramped(small);
  const auto in_chunks = sweep(cramped, all, state<double>(small, {1, 0, 0}), {0, 1}, options);
  EXPECT_GT(in_chunks.chunks, 3);
  EXPECT_EQ(in_chunks.final_states(), result.final_states());
  EXPECT_EQ(copied(in_chunks.saved(2999, 2)), copied(result.saved(2999, 2)));
}

// A test for a steady state has every step judged in full, and these members never are steady.
TEST_P(Sweep, ClearStepsGiveTheBitsOfThoseJudgedInFull) {
  models::lorenz<double> model(ctx());
  const members all = members::grid({sweep_axis::evenly("rho", 20, 200, 70)});
  const state<double> start(ctx(), {1, 0, 0});
  const std::pair<time_span, solve_options> cases[] = {
      {{0, 3}, {.rtol = 1e-4}},
      {{0, 3}, {.method = method::dop853, .save_every = 0.7}},
      {{0, 3}, {.method = method::rosenbrock, .rtol = 1e-3}},
      {{-1, -1.2}, {.save_at = {-1.1}}},
      {{0, 3}, {.max_step = 0.01}},
      {{0, 3}, {.min_step = 0.005}},
      {{0, 3}, {.max_steps = 150}}};
  index_t rejections = 0;
  for (auto [span, options] : cases) {
    const auto quick = sweep(model, all, start, span, options);
    options.steady = 1e-300;
    const auto full = sweep(model, all, start, span, options);
    EXPECT_EQ(quick.final_states(), full.final_states());
    for (index_t member = 0; member < all.size(); ++member) {
      const auto outcome = [&](const auto& result) {
        const member_report& each = result.reports()[member];
        return std::tuple(each.ending, each.time, each.steps, each.rejections, each.saves);
      };
      EXPECT_EQ(outcome(quick), outcome(full));
      rejections += quick.reports()[member].rejections;
    }
  }
  EXPECT_GT(rejections, 1000);
}

// The sizes that fit a warp, a block and the whole GPU.
TEST_P(Sweep, NetworksAgreeWithOdeintInChunksOfAnySize) {
  for (const index_t nodes : {14, 598, 5000}) {
    plain_kuramoto given(nodes);
    auto model = given.model(ctx());
    const auto omega = [](index_t member, index_t node) {
      return std::sin(0.7 * static_cast<double>(member + node));
    };
    const sweep_axis couplings("coupling", {0.3, 1, 2});
    const members all = members::grid({couplings}).vary("omega", omega);
    const values starts = random_values(3 * nodes, 5, 6);
    for (const method which : {method::rk4, method::tsit5, method::dop853}) {
      const auto run = [&](index_t chunk) {
        return sweep(
            model, all, state<double>(ctx(), starts), {0, 1.003},
            {.method = which, .dt = 0.002, .rtol = 1e-11, .atol = 1e-11, .save_at = {0.333}},
            {.summaries = {models::summaries::order_parameter(model)},
             .keep_saves = true,
             .chunk = chunk});
      };
      const auto result = run(0);
      given.coupling = 2;
      for (index_t i = 0; i < nodes; ++i) given.omega[i] = omega(2, i);
      const values start(starts.begin() + 2 * nodes, starts.end());
      EXPECT_LT(largest_difference(copied(result.final_state(2)),
                                   by_odeint(std::cref(given), start, 1.003)),
                1e-7);
      const state<double> saved(ctx(), by_odeint(std::cref(given), start, 0.333));
      EXPECT_LT(largest_difference(copied(result.saved(2, 0)), saved.to_host()), 1e-7);
      EXPECT_NEAR(result.summary("r")[2].last,
                  models::order_parameter(model).measure({ctx(), 0, saved})[0], 1e-8);
      EXPECT_EQ(run(2).final_states(), result.final_states());
    }
    EXPECT_EQ(model.parameters()[0].value, 1.5);
  }
}

TEST_P(Sweep, AGridsSummariesLeaveOutItsMask) {
  std::vector<std::uint8_t> mask(std::size_t{70} * 50, 1);
  mask[1234] = 0;
  models::heat<double> model(ctx(), {.x = {70}, .y = {50}}, {.diffusivity = 0}, {.mask = mask});
  const members all =
      members::grid({{"source", {1, -2}}}).vary("u", [](index_t /*member*/, index_t cell) {
        return cell == 1234 ? 1e9 : cell == 3499 ? 3499.0 : 0.0;
      });
  namespace made = models::summaries;
  const auto result = sweep(model, all, state<double>(ctx(), model.size()), {0, 1}, {},
                            {.summaries = {made::mean(model, "u"), made::minimum(model, "u"),
                                           made::maximum(model, "u")}});
  EXPECT_NEAR(result.summary("mean[u]")[1].last, -1, 1e-12);
  EXPECT_NEAR(result.summary("min[u]")[1].last, -2, 1e-12);
  EXPECT_NEAR(result.summary("max[u]")[0].last, 3500, 1e-9);
}

TEST_P(Sweep, VariesTheStartsOfAnyModelAndCanBeCancelled) {
  const auto direct = direct_forced(ctx(), 5, true);
  const auto result =
      sweep(*direct, members::grid({{"x", {1, 2}}}), state<double>(ctx(), 5), {0, 3});
  EXPECT_NEAR(result.final_state(1)[4], forced_solution(2, 3), 1e-6);

  const auto cancelled = sweep(*scalar_system<double>(ctx(), problem::forced), members(100),
                               state<double>(ctx(), 1), {0, 1e4},
                               {.method = method::rk4,
                                .dt = 1e-3,
                                .on_progress = [](const progress& /*now*/) { return false; }},
                               {.chunk = 10});
  EXPECT_EQ(cancelled.size(), 10);
  EXPECT_EQ(cancelled.reports()[9].ending, ending::cancelled);
  EXPECT_NEAR(cancelled.final_state(9)[0], forced_solution(0, cancelled.reports()[9].time), 1e-9);
}

TEST_P(Sweep, RefusesWhatCannotBeSwept) {
  models::lorenz<float> model(ctx());
  const state<float> x(ctx(), 3, 1);
  const auto with = [&](const members& all) { return sweep(model, all, x, {0, 1}); };
  EXPECT_REFUSED("it has sigma, rho, beta, x, y, z", with(members::grid({{"r", {1}}})));
  EXPECT_REFUSED("twice", members::grid({{"rho", {1}}, {"rho", {2}}}));
  EXPECT_REFUSED("not finite", sweep_axis("rho", {1, NAN}));
  EXPECT_REFUSED("not finite", with(members::grid({{"x", {1e300}}})));
  EXPECT_REFUSED("but the first has 1", members::table({{"rho", {1}}, {"beta", {1, 2}}}));
  EXPECT_REFUSED("from 1 to", members(0));
  EXPECT_REFUSED("no member 1", with(members(1)).final_state(1));
  EXPECT_REFUSED("each of the 3 members", sweep(model, members(3), state<float>(ctx(), 6), {0, 1}));
  EXPECT_TRUE(throws<memory_error>("on the host", [&] { with(members(members::most)); }));
}

}  // namespace
}  // namespace rhodes::test
