// What equations in C++ do in time: pulses that only the saves reveal, comparisons and schedules.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/equations.hpp>
#include <rhodes/integrators/events.hpp>
#include <rhodes/integrators/integrator.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/rhs/sum.hpp>
#include <rhodes/rhs/system.hpp>

#include <numbers>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Time);

// It reads the time only in a branch that a trial at the start would not take.
struct late_pulse {
  static constexpr int size = 2;
  static constexpr bool differentiable = false;

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> x, auto site) const {
    if (x[1] < 10) return {0, 1};
    return {T(site.time() > 50 && site.time() < 51 ? 1 : 0), 1};
  }
};

TEST_P(Time, TheSavesResolveAPulseThatCannotBeBounded) {
  system_rhs<late_pulse> model(ctx());
  for (const path way : {path::resident, path::fused, path::odeint}) {
    state<double> x(ctx(), 2, 0);
    solve(model, x, {0, 1000}, {.save_every = 0.5, .path = way});
    EXPECT_NEAR(x.at(0), 1, 1e-4) << name_of(way);
  }
}

TEST_P(Time, EquationsThatNeverMentionItDoNotReadIt) {
  EXPECT_TRUE(system_rhs<late_pulse>(ctx()).reads_time());
  EXPECT_FALSE(models::lorenz<>(ctx()).reads_time());
  EXPECT_FALSE(models::kuramoto<>(ctx(), ring_graph(8)).reads_time());
  EXPECT_FALSE(models::heat<>(ctx(), {.x = {8}}).reads_time());
}

TEST_P(Time, ASumStopsAtTheSwitchesOfEachTerm) {
  const auto pulse = model_definition::parse(R"(
    parameters.on = 30
    equations.c = "on < t < on + 0.01")");
  const auto early = pulse.make(ctx());
  const auto late = pulse.make(ctx());
  late->set("on", 70);
  models::heat<> rod(ctx(), {.x = {8}});
  auto all = rod + acting_on(*early, {2}) + acting_on(*late, {5});
  state<double> x(ctx(), 8, 0);
  solve(all, x, {0, 200});
  EXPECT_NEAR(x.at(0), 0.02 / 8, 1e-7);
}

// x[0] rises at the rate 1, and x[1] counts the doses.
struct rising {
  static constexpr int size = 2;
  static constexpr bool differentiable = false;

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> /*x*/, auto /*site*/) const {
    return {1, 0};
  }
  RHODES_FN double operator()(const moment<double>& x) const { return x[0] - 1; }
};

struct rising_with_events : rising {
  static constexpr trigger events[] = {becomes_positive, scheduled};

  template <class T>
  RHODES_FN vec<T, 2> event(vec<T, 2> x, auto /*site*/) const {
    return {x[0] - 1, 0};
  }
  [[nodiscard]] RHODES_FN static double next_time(int /*which*/, double t, double direction) {
    return schedule{.first = 0, .every = 0.25}.after(t, direction);
  }
  template <class T>
  RHODES_FN reaction react(int which, vec<T, 2>& x, auto /*site*/) const {
    x = which == 0 ? vec<T, 2>{0, x[1]} : vec<T, 2>{x[0], x[1] + 1};
    return reaction::go_on;
  }
};

TEST_P(Time, AComparisonAndAScheduleActAtTheStartAndOnceAcrossCalls) {
  const action<double> reset = [](const occurrence<double>& now) {
    now.set(0, 0);
    return reaction::go_on;
  };
  const action<double> count = [](const occurrence<double>& now) {
    now.set(1, now.get(1) + 1);
    return reaction::go_on;
  };
  const auto check = [this](rhs<double>& model, const solve_options& options) {
    state<double> x(ctx(), {3, 0});
    integrator<double> stepper(model, x, 0, options);
    for (const double t : {0.5, 1.0, 1.0, 2.6}) stepper.advance_to(t);
    EXPECT_LT(largest_difference(x.to_host(), std::vector{0.6, 11.0}), 1e-12);
  };
  system_rhs<rising_with_events> own(ctx());
  check(own, {});
  EXPECT_REFUSED("events of its own", own + own);
  system_rhs<rising> plain(ctx());
  const event threshold = on_crossing(rising(), becomes_positive, reset);
  check(plain, {.events = {threshold, at_times({0, 0.25}, count)}});
  check(
      plain,
      {.method = method::rk4,
       .dt = 0.7,
       .events = {threshold,
                  at_each_time({2.5, 0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 9}, count)}});
  EXPECT_REFUSED("positive interval", at_times({0, 0}));
  EXPECT_REFUSED("twice", at_each_time({1, 2, 1}));
}

struct sine_of_first {
  RHODES_FN double operator()(const moment<double>& x) const { return sin(40 * x[0]); }
};

TEST_P(Time, AFunctionThatSwingsFasterThanTheStateIsFollowed) {
  system_rhs<rising> model(ctx());
  state<double> x(ctx(), {0.01, 0});
  const auto events = solve(model, x, {0, 100}, {.events = {on_crossing(sine_of_first())}}).events;
  ASSERT_EQ(events.size(), 1273U);
  for (int k = 0; k < 1273; ++k)
    EXPECT_NEAR(events[k].time, (k + 1) * std::numbers::pi / 40 - 0.01, 1e-10);
}

TEST_P(Time, ARunWithInputsAndAScheduleResumesToTheSameBits) {
  const auto text = model_definition::parse(R"(
    equations.c = "(t % 7 < 0.1) + sin(t) - c"
    events = [{ at = { first = 0, every = 5 }, set = { c = "c + 1" } }])");
  const auto model = text.make(ctx());
  std::vector<checkpoint> made;
  solve_options options{.save_every = 0.001, .checkpoint_every = 0};
  options.on_checkpoint = [&made](checkpoint& each) { made.push_back(each); };
  state<double> whole(ctx(), 1, 0);
  solve(*model, whole, {0, 100}, options);
  ASSERT_GT(made.size(), 2U);
  state<double> resumed(ctx(), 1, 9);
  solve(*model, resumed, {0, 100}, {.save_every = 0.001, .resume = made[made.size() / 2]});
  EXPECT_EQ(resumed.at(0), whole.at(0));
}

}  // namespace
}  // namespace rhodes::test
