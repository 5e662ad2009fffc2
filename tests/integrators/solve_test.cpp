// What `solve` refuses, whom it tells, and what it costs.
#include "support/devices.hpp"
#include "support/plain_kuramoto.hpp"
#include "support/problems.hpp"

#include <rhodes/models/heat.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Solve);
using SolveOnGpu = on_gpu;

TEST_P(Solve, RefusesBadOptionsBeforeTouchingTheState) {
  const auto model = scalar_problem<float>(ctx(), problem::constant);
  state<float> y(ctx(), {7.0F});
  const auto with = [&](const solve_options& options) { solve(*model, y, {0, 1}, options); };
  EXPECT_REFUSED("dt is zero", with({.method = method::rk4, .dt = 0}));
  EXPECT_REFUSED("dt is zero", with({.dt = 0}));
  EXPECT_REFUSED("needs a step dt", with({.method = method::rk4}));
  EXPECT_REFUSED("dt is negative", with({.dt = -0.1}));
  EXPECT_REFUSED("not finite", with({.dt = std::nan("")}));
  EXPECT_REFUSED("too small to advance", with({.method = method::euler, .dt = 1e-30}));
  EXPECT_REFUSED("finer than float", with({.rtol = 1e-9}));
  EXPECT_REFUSED("not both zero", with({.rtol = 0, .atol = 0}));
  EXPECT_REFUSED("max_step", with({.max_step = 0}));
  EXPECT_REFUSED("save_every must be positive", with({.save_every = 0}));
  EXPECT_REFUSED("outside the interval", with({.save_at = {1.5}}));
  EXPECT_REFUSED("out of order", with({.save_at = {0.5, 0.25}}));
  EXPECT_REFUSED("cannot take fixed steps",
                 with({.method = method::bulirsch_stoer, .dt = 1, .fixed_step = true}));
  EXPECT_REFUSED("resident path cannot be taken",
                 with({.method = method::rkc, .path = path::resident}));
  EXPECT_REFUSED("only Runge-Kutta", with({.method = method::bulirsch_stoer, .path = path::fused}));
  EXPECT_REFUSED("not finite", solve(*model, y, {0, HUGE_VAL}));
  EXPECT_REFUSED("the state has 2 values, but the model has 1",
                 solve(*model, state<float>(ctx(), 2), {0, 1}));
  EXPECT_REFUSED("starting state", solve(*model, state<float>(ctx(), 1, NAN), {0, 1}));
  EXPECT_EQ(y.at(0), 7);
}

TEST_F(SolveOnGpu, RefusesMemoryOfTheOtherDevice) {
  const context cpu(device::cpu);
  double on_stack = 0;
  state<double> on_device(ctx(), 1);
  const auto model = scalar_problem<double>(ctx(), problem::constant);
  EXPECT_REFUSED("another context", solve(*model, state<double>(context(device::gpu), 1), {0, 1}));
  EXPECT_REFUSED("not in the memory", solve(*model, view<double>(&on_stack, 1), {0, 1}));
  EXPECT_REFUSED("not in the memory", solve(*scalar_problem<double>(cpu, problem::constant),
                                            view<double>(on_device), {0, 1}));
}

TEST_P(Solve, TooLittleMemoryForTheWorkspaceIsAnErrorThatKeepsTheState) {
  const context small({.device = GetParam(), .memory_limit = 300'000});
  const auto model = scalar_problem<double>(small, problem::constant, 10'000);
  state<double> y(small, 10'000, 7);
  EXPECT_TRUE(throws<memory_error>("78.1 KiB more were needed", [&] { solve(*model, y, {0, 1}); }));
  EXPECT_EQ(y.at(9999), 7);
}

TEST_P(Solve, FusedRk4HoldsAtMostFiveStates) {
  for (const index_t nodes : {20'000, 300'000}) {
    const plain_kuramoto given(nodes);
    auto model = given.model(ctx());
    const std::size_t graph_and_parameters = ctx().memory().current;
    ctx().reset_peak_memory();
    state<double> x(ctx(), given.start);
    solve(model, x, {0, 0.055}, {.method = method::rk4, .dt = 0.01, .save_at = {0.013}});
    constexpr std::size_t reduction_scratch = 64 << 10;
    EXPECT_LE(ctx().memory().peak - graph_and_parameters,
              5 * sizeof(double) * nodes + reduction_scratch);
  }
}

TEST_P(Solve, TheLowStorageMethodHoldsThreeStates) {
  constexpr index_t size = 300'000;
  const plain_kuramoto given(size);
  const auto check = [](rhs<double>& model) {
    const std::size_t before = model.context().memory().current;
    state<double> x(model.context(), size, 1);
    solve(model, x, {0, 0.055}, {.method = method::low_storage, .dt = 0.01, .save_at = {0.02}});
    constexpr std::size_t reduction_scratch = 64 << 10;
    EXPECT_LE(model.context().memory().peak - before,
              3 * sizeof(double) * size + reduction_scratch);
  };
  check(*direct_forced(context(GetParam()), size, true));
  models::heat<double> plate(context(GetParam()), {.x = {600}, .y = {500}}, {});
  check(plate);
  auto network = given.model(ctx());
  check(network);
}

TEST_P(Solve, AnEmptyModelIsSolvedAtOnce) {
  const auto model = scalar_problem<double>(ctx(), problem::constant, 0);
  for (const method which : all_methods()) {
    EXPECT_EQ(solve(*model, state<double>(ctx(), 0), {0, 1},
                    {.method = which, .dt = 0.1, .save_every = 0.5})
                  .times.size(),
              3U);
  }
}

TEST_P(Solve, AnObserverSeesBothEndsAndMayStopTheSolve) {
  const auto model = scalar_problem<double>(ctx(), problem::constant);
  state<double> y(ctx(), {0.0});
  std::vector<double> times;
  solve(*model, y, {0, 3}, {},
        [&](const snapshot<double>& saved) { times.push_back(saved.time()); });
  EXPECT_EQ(times, (std::vector<double>{0, 3}));
  const auto stop_at_one = [](const snapshot<double>& saved) {
    if (saved.time() == 1) throw std::domain_error("enough");
  };
  EXPECT_THROW(
      solve(*model, y, {0, 3}, {.method = method::euler, .dt = 0.25, .save_every = 1}, stop_at_one),
      std::domain_error);
  EXPECT_NEAR(y.at(0), 4, 1e-14);
}

struct switching : models::kuramoto<double>, step_listener<double> {
  using built_in_network::built_in_network;
  void after_step(view<const double> /*x*/, double t) override {
    times.push_back(t);
    set("omega", std::ssize(times) % 2 == 0 ? 0 : 1);
  }
  std::vector<double> times;
};

TEST_P(Solve, AListenerHearsEveryStepAndMayChangeParameters) {
  for (const method which : {method::rk4, method::dopri5, method::adams_bashforth_moulton}) {
    for (const path way : {path::automatic, path::odeint}) {
      switching model(ctx(), graph(1, {}));
      state<double> x(ctx(), 1);
      solve(model, x, {0, 1}, {.method = which, .dt = 0.25, .max_step = 0.25, .path = way});
      EXPECT_EQ(model.times, (std::vector<double>{0.25, 0.5, 0.75, 1}));
      EXPECT_NEAR(x.at(0), 0.5, 1e-15);
    }
  }
}

struct reads_time_on_host : rhs<double> {
  using rhs::rhs;
  void evaluate(view<const double> x, view<double> dxdt, stage_time t) override {
    latest = t();
    detail::copy(context(), x, dxdt);
  }
  [[nodiscard]] bool capturable() const override { return true; }
  double latest = 0;
};

TEST_F(SolveOnGpu, AFalseClaimToBeCapturableIsCaught) {
  reads_time_on_host model(ctx(), 1);
  state<double> y(ctx(), {1.0});
  EXPECT_REFUSED("read the time on the host",
                 solve(model, y, {0, 1}, {.method = method::rk4, .dt = 1e-3}));
  EXPECT_EQ(y.at(0), 1);
}

}  // namespace
}  // namespace rhodes::test
