// Events where rounding decides: accumulation, float, and the ends of steps.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/integrators/events.hpp>
#include <rhodes/integrators/integrator.hpp>
#include <rhodes/rhs/system.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(EventEdges);

enum class rule : int { bounce, box, spike, pass, dose };

// x[0] moves at the speed x[1]. One event, whose function and reaction the rule chooses.
struct mover {
  static constexpr int size = 2;
  static constexpr bool differentiable = false;
  int kind = 0;
  double level = 0;
  double kept = 1;

  void parameters(auto& visit) {
    visit("kind", kind);
    visit("level", level);
    visit("kept", kept);
  }
  [[nodiscard]] RHODES_FN bool is(rule which) const { return kind == static_cast<int>(which); }

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> x, auto site) const {
    if (is(rule::spike)) return {site.time() < 1000 ? T(0) : T(1), 0};
    return {x[1], is(rule::bounce) ? T(-2) : T(0)};
  }

  template <class T>
  RHODES_FN T height(T x, double t) const {
    if (is(rule::dose)) return T(level - t);
    if (is(rule::box)) return 1 - x * x;
    return is(rule::bounce) ? x - T(level) : T(level) - x;
  }

  template <class T>
  RHODES_FN vec<T, 2> reacted(vec<T, 2> x) const {
    if (is(rule::spike)) return {0, 0};
    return {x[0], is(rule::pass) ? x[1] : T(-kept) * x[1]};
  }

  template <class T>
  RHODES_FN T operator()(const moment<T>& x) const {
    return height(x[0], x.time());
  }
};

struct mover_with_event : mover {
  static constexpr crossing events[] = {crossing::falling};

  template <class T>
  RHODES_FN T event(vec<T, 2> x, auto site) const {
    return height(x[0], site.time());
  }
  template <class T>
  RHODES_FN reaction react(int /*which*/, vec<T, 2>& x, auto /*site*/) const {
    x = reacted(x);
    return reaction::go_on;
  }
};

// Calls `check(model, options)` with the event in the kernel, and with it in the options.
template <real T>
void on_both_paths(const context& ctx, rule which, double level, double kept, solve_options options,
                   const auto& check) {
  const mover given{static_cast<int>(which), level, kept};
  SCOPED_TRACE(detail::text(name_of(options.method), " at ", level, " keeping ", kept, " in ",
                            sizeof(T), " bytes"));
  system_rhs<mover_with_event, T> own(ctx, {given});
  check(own, options);
  SCOPED_TRACE("in the options");
  system_rhs<mover, T> plain(ctx, given);
  options.events = {on_crossing<T>(given, crossing::falling, [given](const occurrence<T>& now) {
    const vec<T, 2> x = given.reacted(vec<T, 2>{now.get(0), now.get(1)});
    now.set(0, x[0]);
    now.set(1, x[1]);
    return reaction::go_on;
  })};
  check(plain, options);
}

template <real T>
void drop_balls(const context& ctx, double accuracy) {
  for (const solve_options& options : {solve_options{}, {.method = method::rk4, .dt = 0.01}}) {
    for (const double floor : {0, 1}) {
      for (const double kept : {0.0, 1e-3, 0.01, 0.1, 0.14, 0.3, 0.6}) {
        on_both_paths<T>(
            ctx, rule::bounce, floor, kept, options, [&](rhs<T>& model, const solve_options& all) {
              state<T> x(ctx, std::vector<T>{T(floor + 1), 0});
              const solve_error failed = failure_of([&] { solve(model, x, {0, 200}, all); });
              EXPECT_EQ(failed.cause(), ending::events_accumulate);
              EXPECT_NEAR(failed.time(), (1 + kept) / (1 - kept), accuracy);
            });
      }
    }
  }
}

TEST_P(EventEdges, NoBallFallsThroughTheFloor) {
  drop_balls<double>(ctx(), 1e-5);
  drop_balls<float>(ctx(), 2e-2);
  for (const double floor : {0, 1}) {
    on_both_paths<double>(
        ctx(), rule::bounce, floor, 0.5, {}, [&](rhs<double>& model, const solve_options& all) {
          state<double> at_rest(ctx(), {floor, 0});
          EXPECT_LT(failure_of([&] { solve(model, at_rest, {0, 9}, all); }).time(),
                    floor == 0 ? 1e-9 : 1e-5);
        });
  }
  on_both_paths<double>(ctx(), rule::box, 0, 1, {},
                        [&](rhs<double>& model, const solve_options& all) {
                          state<double> x(ctx(), {0, 1});
                          EXPECT_EQ(solve(model, x, {0, 1000.5}, all).events.size(), 500U);
                          EXPECT_NEAR(x.at(0), 0.5, 1e-8);
                        });
}

TEST_P(EventEdges, ABurstAndASlowCrossingInFloatDoNotAccumulate) {
  on_both_paths<float>(
      ctx(), rule::spike, 1, 0, {.stop_at = {1000}},
      [&](rhs<float>& model, const solve_options& all) {
        EXPECT_EQ(solve(model, state<float>(ctx(), 2, 0), {0, 1050.5}, all).events.size(), 50U);
      });
  const solve_options small_steps{
      .method = method::rk4, .dt = 2e-4, .on_warning = [](const std::string&) {}};
  on_both_paths<float>(
      ctx(), rule::pass, 100, 0, small_steps, [&](rhs<float>& model, const solve_options& all) {
        EXPECT_EQ(solve(model, state<float>(ctx(), {99.9F, 1}), {0, 0.2}, all).events.size(), 1U);
      });
}

TEST_P(EventEdges, OneOnAStopOrAtTheEndOfACallTakesPlaceOnce) {
  for (const solve_options& options : {solve_options{},
                                       {.stop_at = {2}},
                                       {.method = method::euler, .dt = 0.25},
                                       {.method = method::euler, .dt = 0.25, .stop_at = {2}}}) {
    for (const rule which : {rule::dose, rule::pass}) {
      on_both_paths<double>(
          ctx(), which, 2, 1, options, [&](rhs<double>& model, const solve_options& all) {
            state<double> x(ctx(), {0, 1});
            integrator<double> stepper(model, x, 0, all);
            for (const double t : {1, 2, 2, 3}) stepper.advance_to(t);
            for (const auto& found :
                 {stepper.statistics().events,
                  solve(model, state<double>(ctx(), {0, 1}), {0, 3}, all).events}) {
              ASSERT_EQ(found.size(), 1U);
              EXPECT_NEAR(found[0].time, 2, 1e-14);
            }
          });
    }
  }
}

}  // namespace
}  // namespace rhodes::test
