// It includes every family, so it also shows that their names do not clash.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/integrators/fit.hpp>
#include <rhodes/linalg.hpp>
#include <rhodes/models/consensus.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/rhs/gaussian.hpp>
#include <rhodes/rhs/network.hpp>
#include <rhodes/rhs/stencil.hpp>
#include <rhodes/rhs/sum.hpp>

namespace rhodes::test {

struct drift : rhs<double> {
  using rhs::rhs;
  void evaluate(view<const double> /*x*/, view<double> dxdt, stage_time t) override {
    context().for_each(size(), [=] RHODES_FN(index_t i) { dxdt[i] = 2 * t(); });
  }
};

struct listening_drift : drift, step_listener<double> {
  using drift::drift;
  void after_step(view<const double> x, double /*t*/) override {
    seen.push_back(context().to_host(x).at(0));
  }
  std::vector<double> seen;
};

namespace {

RHODES_ROUTE_SUITE(Sum, false);
RHODES_DEVICE_SUITE(Terms);

// A mode of the periodic Laplacian decays at its own rate plus the pull's.
TEST_P(Sum, OfAStencilAndAGaussianHasBothRates) {
  constexpr int n = 64;
  models::heat<double> heat(ctx(), grid{.x = {n}});
  heat.set("diffusivity", 1);
  score_flow<double> pull(ctx(), gaussian{std::vector(n, 3.0), {2}});
  auto both = heat + pull;
  const double rate = 4 * std::pow(std::sin(4 * M_PI / n), 2) + 0.5;
  std::vector<double> start;
  std::vector<double> end;
  for (int i = 0; i < n; ++i) {
    start.push_back(3 + std::cos(8 * M_PI * i / n));
    end.push_back(3 + (start.back() - 3) * std::exp(-2 * rate));
  }
  for (const solve_options& options :
       {solve_options{.rtol = 1e-10}, {.method = method::rk4, .dt = 0.01}}) {
    state<double> x(ctx(), start);
    solve(both, x, {0, 2}, routed(options));
    EXPECT_LT(largest_difference(x.to_host(), end), 1e-8);
  }
  state<double> x(ctx(), random_values(n, 1));
  EXPECT_EQ(failure_of([&] {
              solve(both, x, {0, 300}, routed({.method = method::euler, .dt = 0.6}));
            }).cause(),
            ending::unstable);
}

TEST_P(Sum, OfANetworkAndOneObservationAgreesOnIt) {
  models::consensus<double> network(ctx(), graph(3, {0, 1, 1, 2}, {1, 0, 2, 1}, {}));
  score_flow<double> pull(ctx(), gaussian{{7}, {0.5}});
  auto both = network + acting_on(pull, std::vector<index_t>{2});
  state<double> x(ctx(), 3);
  solve(both, x, {0, 200}, routed({.method = method::rk4, .dt = 0.05}));
  EXPECT_LT(largest_difference(x.to_host(), std::vector(3, 7.0)), 1e-8);
}

TEST_P(Sum, NestsAndTellsItsTermsOfSteps) {
  drift whole(ctx(), layout{2, {"u", "v"}});
  drift half(ctx(), 2);
  listening_drift one(ctx(), 1);
  auto inner = half + half;
  auto all = whole + acting_on(inner, whole.layout().find("v")) +
             acting_on(one, std::vector<index_t>{3}) + whole;
  state<double> x(ctx(), 4);
  solve(all, x, {0, 2}, routed({.method = method::rk4, .dt = 1}));
  EXPECT_LT(largest_difference(x.to_host(), std::vector{8, 8, 16, 20}), 1e-13);
  EXPECT_LT(largest_difference(one.seen, std::vector{5, 20}), 1e-13);
  EXPECT_EQ(all.layout().fields, whole.layout().fields);
}

TEST_P(Terms, ThatDoNotFitAreRefused) {
  drift three(ctx(), 3);
  drift two(ctx(), 2);
  drift elsewhere(context(GetParam()), 3);
  using places = std::vector<index_t>;
  EXPECT_REFUSED("use acting_on", three + two);
  EXPECT_REFUSED("another context", three + elsewhere);
  EXPECT_REFUSED("the place 3", three + acting_on(two, places{0, 3}));
  EXPECT_REFUSED("twice", three + acting_on(two, places{1, 1}));
  EXPECT_REFUSED("first term", acting_on(two, places{0, 1}) + three);
}

}  // namespace
}  // namespace rhodes::test
