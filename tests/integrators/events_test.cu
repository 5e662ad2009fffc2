#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/edge_events.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/rhs/system.hpp>

#include <numbers>

namespace rhodes::test {
namespace {

using std::numbers::pi;
RHODES_DEVICE_SUITE(Events);

struct falling_body {
  static constexpr const char* variables[] = {"height", "speed"};
  double gravity = 2;

  void parameters(auto& visit) { visit("gravity", gravity); }

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> x, auto /*site*/) const {
    return {x[1], T(-gravity)};
  }
};

// It keeps half its speed. Gravity grows by a factor at each bounce, and it stops at a ceiling.
struct ball : falling_body {
  static constexpr crossing events[] = {crossing::falling, crossing::rising};
  double factor = 1;

  void parameters(auto& visit) {
    falling_body::parameters(visit);
    visit("factor", factor);
  }

  template <class T>
  RHODES_FN vec<T, 2> event(vec<T, 2> x, auto /*site*/) const {
    return {x[0], x[0] - 2};
  }

  template <class T>
  RHODES_FN reaction react(int which, vec<T, 2>& x, auto /*site*/) {
    if (which == 1) return reaction::stop;
    x[1] /= -2;
    gravity *= factor;
    return reaction::go_on;
  }
};

struct level {
  double height = 0;

  RHODES_FN double operator()(const moment<double>& x, index_t i = 0) const {
    return x[i] - height;
  }
};

const event bounce = on_crossing(level{}, crossing::falling, [](const occurrence<double>& impact) {
  impact.set(1, impact.get(1) / -2);
  return reaction::go_on;
});

// Dropped from a height of 1, it lands at 1, 2, 2.5, 2.75 and so on, which accumulate at 3.
void expect_impacts(const std::vector<event_record>& found, std::size_t count) {
  ASSERT_EQ(found.size(), count);
  for (std::size_t k = 0; k < count; ++k) EXPECT_NEAR(found[k].time, 3 - 2 / std::pow(2, k), 1e-11);
}

TEST_P(Events, ABallBouncesAtTheExactTimesAndEndsWhereTheyAccumulate) {
  system_rhs<ball> own_events(ctx());
  system_rhs<falling_body> plain(ctx());
  for (const method which : {method::dopri5, method::bs3, method::dop853, method::cash_karp,
                             method::rosenbrock, method::rk4, method::verlet}) {
    for (const bool in_options : {false, true}) {
      SCOPED_TRACE(detail::text(name_of(which), in_options ? " with the options' event" : ""));
      rhs<double>& model = in_options ? static_cast<rhs<double>&>(plain) : own_events;
      solve_options options{.method = which, .dt = 0.03, .save_at = {1.5}};
      if (in_options) options.events = {bounce};
      state<double> x(ctx(), {1, 0});
      const auto result = solve(model, x, {0, 2.99}, options);
      expect_impacts(result.events, 8);
      EXPECT_NEAR(result.states.at(0)[0], 0.25, 1e-11);

      x.assign(std::vector{1.0, 0.0});
      const solve_error failed = failure_of([&] { solve(model, x, {0, 4}, options); });
      EXPECT_EQ(failed.cause(), ending::events_accumulate);
      EXPECT_NEAR(failed.time(), 3, 1e-5);
      EXPECT_GE(x.at(0), -1e-15);
    }
  }
}

TEST_P(Events, EachMemberHasItsOwnEventsAndParameters) {
  system_rhs<ball> model(ctx());
  const members all = members::table({{"speed", {0, 0, 4}}, {"factor", {1, 0.5, 1}}});
  const auto result =
      sweep(model, all, state<double>(ctx(), {1, 0}), {0, 2.6}, {.save_every = 1.3});
  ASSERT_EQ(result.events.size(), 5U);
  expect_impacts({result.events.begin(), result.events.begin() + 3}, 3);
  EXPECT_EQ(result.events[3].member, 1);
  EXPECT_NEAR(result.final_state(1)[0], 1.6 - 1.6 * 1.6 / 2, 1e-11);
  EXPECT_EQ(result.events[4].event, 1);
  EXPECT_EQ(result.reports()[2].ending, ending::event);
  EXPECT_NEAR(result.reports()[2].time, 2 - std::sqrt(3.0), 1e-12);
  EXPECT_TRUE(std::isnan(result.saved(2, 1)[0]));
  EXPECT_EQ(model.parameters()[0].value, 2);
  EXPECT_REFUSED("only the resident path",
                 solve(model, state<double>(ctx(), 2), {0, 1}, {.path = path::fused}));
}

TEST_P(Events, ALogThatFillsUpLosesNothing) {
  system_rhs<ball> model(ctx());
  const auto result = sweep(model, members(5000), state<double>(ctx(), {1, 0}), {0, 2.99});
  ASSERT_EQ(result.events.size(), 40'000U);
  expect_impacts({result.events.end() - 8, result.events.end()}, 8);
  EXPECT_EQ(result.events.back().member, 4999);
}

// y = sin t.
TEST_P(Events, AreFoundInTheirDirectionAndDoNotChangeTheSteps) {
  const auto model = scalar_problem<double>(ctx(), problem::cosine);
  const auto run = [&](time_span span, const std::vector<event>& events, path way) {
    return solve(*model, state<double>(ctx(), {std::sin(span.start)}), span,
                 {.rtol = 1e-10, .atol = 1e-10, .events = events, .path = way});
  };
  for (const path way : {path::fused, path::odeint}) {
    const auto result = run({0, 7},
                            {on_crossing(level{0.5}, crossing::rising),
                             on_crossing(level{0.5}, crossing::falling), on_crossing(level{})},
                            way);
    EXPECT_EQ(result.steps, run({0, 7}, {}, way).steps);
    const std::pair<int, double> expected[] = {
        {0, pi / 6}, {1, 5 * pi / 6}, {2, pi}, {2, 2 * pi}, {0, 13 * pi / 6}};
    ASSERT_EQ(result.events.size(), 5U);
    for (int k = 0; k < 5; ++k) {
      EXPECT_EQ(result.events[k].event, expected[k].first);
      EXPECT_NEAR(result.events[k].time, expected[k].second, 1e-8);
    }
    const auto back = run({3, 0}, {on_crossing(level{0.5}, crossing::falling, stop)}, way);
    EXPECT_EQ(back.ending, ending::event);
    EXPECT_NEAR(back.time, pi / 6, 1e-8);
    EXPECT_EQ(run({0, 3}, {on_crossing(level{1 - 1e-6})}, way).events.size(), 2U);
  }
}

TEST_P(Events, OneFunctionWatchesEveryNodeOfEveryMember) {
  constexpr index_t nodes = 3000;
  const auto model = scalar_problem<double>(ctx(), problem::linear, nodes);
  const auto rate = [](index_t member, index_t node) { return 1.0 + 0.5 * member + 1e-3 * node; };
  const auto result = sweep(*model, members(2).vary("p", rate), state<double>(ctx(), nodes, 1),
                            {0, 1}, {.rtol = 1e-9, .events = {on_each_crossing(nodes, level{2})}});
  ASSERT_EQ(result.events.size(), 2U * nodes);
  for (const event_record& each : result.events)
    ASSERT_NEAR(each.time, std::log(2.0) / rate(each.member, each.index), 1e-8);
}

TEST_P(Events, ASolveGoesOnFromWhereOneStopped) {
  const auto model = scalar_problem<double>(ctx(), problem::cosine);
  state<double> y(ctx(), {0.0});
  double t = 0;
  for (int turn = 1; turn < 5; ++turn) {
    t = solve(*model, y, {t, 100},
              {.rtol = 1e-9, .events = {on_crossing(level{}, crossing::any, stop)}})
            .time;
    EXPECT_NEAR(t, turn * pi, 1e-7);
  }
}

struct strain {
  RHODES_FN double operator()(const moment<double>& x, edge line) const {
    return x[line.source] - x[line.target] - line.weight;
  }
};

TEST_P(Events, OneFunctionWatchesEveryEdge) {
  const graph lines(3, {{1, 0, 0.5}, {0, 2, 1}, {2, 1, 0.8}});
  const std::vector<double> omega{0, 1, 3};
  models::kuramoto<double> model(ctx(), lines, {.coupling = 0, .omega = omega});
  const auto found = solve(model, state<double>(ctx(), 3, 0), {0, 9},
                           {.events = {on_each_edge(ctx(), lines, strain{})}})
                         .events;
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].index, 2);
  EXPECT_NEAR(found[0].time, 0.4, 1e-12);
  EXPECT_EQ(found[1].index, 0);
  EXPECT_NEAR(found[1].time, 0.5, 1e-12);
}

TEST_P(Events, AnActionChangesTheParametersOfAGrid) {
  models::heat<double> model(ctx(), {.x = {40}, .y = {30}}, {.source = 1});
  const auto thermostat = [&](double source) {
    return [&model, source](const occurrence<double>& /*now*/) {
      model.set("source", source);
      return reaction::go_on;
    };
  };
  for (const method which : {method::dopri5, method::rk4, method::rkc, method::low_storage}) {
    model.set("source", 1);
    state<double> x(ctx(), model.size(), 0);
    const auto result =
        solve(model, x, {0, 4.5},
              {.method = which,
               .dt = 0.07,
               .events = {on_crossing(level{2}, crossing::rising, thermostat(-1)),
                          on_crossing(level{1}, crossing::falling, thermostat(1))}});
    EXPECT_EQ(result.events.size(), 3U);
    EXPECT_NEAR(x.at(777), 1.5, 1e-10) << name_of(which);
  }
}

struct slow_beside_value {
  RHODES_FN bool operator()(const moment<double>& x, const moment<double>& slope, index_t i) const {
    return abs(slope[i]) < 0.01 * x[i];
  }
};

struct settling : falling_body {
  template <class T>
  RHODES_FN bool steady(vec<T, 2> /*x*/, vec<T, 2> slope, auto /*site*/) const {
    return slope[0] < -1;
  }
};

// y = 1 / (1 + t).
TEST_P(Events, ASolveStopsAtASteadyState) {
  const std::unique_ptr<rhs<double>> models[] = {scalar_problem<double>(ctx(), problem::square),
                                                 scalar_system<double>(ctx(), problem::square)};
  for (const auto& model : models) {
    dynamic_cast<with_parameters<double>&>(*model).set("p", -1);
    for (const solve_options& options :
         {solve_options{.max_step = 1, .steady = 1e-4},
          {.method = method::rk4, .dt = 0.1, .steady = 1e-4},
          {.max_step = 1, .events = {stop_when_steady(1, slow_beside_value{})}}}) {
      state<double> y(ctx(), {1.0});
      const auto result = solve(*model, y, {0, 1000}, options);
      EXPECT_EQ(result.ending, ending::steady);
      EXPECT_NEAR(result.time, 99.5, 0.51);
      EXPECT_NEAR(y.at(0), 1 / (1 + result.time), 1e-7);
    }
  }
  system_rhs<settling> own(ctx());
  EXPECT_NEAR(
      solve(own, state<double>(ctx(), 2, 0), {0, 9}, {.max_step = 0.1, .steady = 1e-9}).time, 0.55,
      0.051);
}

TEST_P(Events, BadOnesAreRefused) {
  const auto model = scalar_problem<float>(ctx(), problem::constant);
  EXPECT_REFUSED("another precision",
                 solve(*model, state<float>(ctx(), 1), {0, 1}, {.events = {bounce}}));
  EXPECT_REFUSED("is empty", solve(*model, state<float>(ctx(), 1), {0, 1}, {.events = {event()}}));
  EXPECT_REFUSED("cannot watch -1", on_each_crossing(-1, level{}));
  EXPECT_TRUE(throws<solve_error>("not a number", [&] {
    solve(*scalar_problem<double>(ctx(), problem::constant), state<double>(ctx(), 1), {0, 1},
          {.events = {on_crossing(level{NAN})}});
  }));
}

}  // namespace
}  // namespace rhodes::test
