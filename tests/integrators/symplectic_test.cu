#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/wave.hpp>
#include <rhodes/rhs/system.hpp>

#include <numbers>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Symplectic);

struct kepler_equations {
  static constexpr const char* variables[] = {"x", "y", "u", "v"};
  static constexpr bool differentiable = false;

  template <class T>
  RHODES_FN vec<T, 4> derivative(vec<T, 4> q, auto /*site*/) const {
    const T square = q[0] * q[0] + q[1] * q[1];
    const T pull = -1 / (square * sqrt(square));
    return {q[2], q[3], pull * q[0], pull * q[1]};
  }
};

// Of eccentricity 0.6, period 2 pi and energy -1/2.
const std::vector<double> perihelion{0.4, 0, 0, 2};

double energy_error(const std::vector<double>& q) {
  return std::abs((q[2] * q[2] + q[3] * q[3]) / 2 - 1 / std::hypot(q[0], q[1]) + 0.5);
}

TEST_P(Symplectic, HasItsOrderOnEachPath) {
  system_rhs<kepler_equations> model(ctx());
  for (const path way : {path::fused, path::resident}) {
    for (const auto& [which, order] : {std::pair{method::verlet, 2}, {method::symplectic4, 4}}) {
      const auto error = [&, which = which](int steps) {
        state<double> x(ctx(), perihelion);
        solve(model, x, {0, 2 * std::numbers::pi},
              {.method = which, .dt = 2 * std::numbers::pi / steps, .path = way});
        return largest_difference(x.to_host(), perihelion);
      };
      EXPECT_NEAR(std::log2(error(400) / error(800)), order, 0.1) << name_of(which);
    }
  }
}

TEST_P(Symplectic, KeepsTheEnergyBoundedOverAMillionSteps) {
  system_rhs<kepler_equations> model(ctx());
  const auto errors = [&](method which) {
    state<double> x(ctx(), perihelion);
    const auto result = solve(model, x, {0, 2e4}, {.method = which, .dt = 0.02, .save_every = 1});
    EXPECT_EQ(result.steps, 1'000'000);
    std::array<double, 11> by_tenth{};
    for (std::size_t k = 0; k < result.states.size(); ++k)
      by_tenth.at(k / 2000) = max(by_tenth.at(k / 2000), energy_error(result.states[k]));
    return std::pair(by_tenth[0], by_tenth[9]);
  };
  for (const auto& [which, bound] :
       {std::pair{method::verlet, 2e-3}, {method::symplectic4, 1e-6}}) {
    const auto [early, late] = errors(which);
    EXPECT_LT(late, bound);
    EXPECT_LT(late, 1.01 * early);
  }
  const auto [early, late] = errors(method::rk4);
  EXPECT_GT(late, 5 * early);
}

TEST_P(Symplectic, StepsAWaveAndRefusesFriction) {
  const grid cells{.x = {64}};
  const double turn = 2 * std::numbers::pi / 64;
  std::vector<double> start = cells.sample([&](double x) { return std::sin(turn * x); });
  start.resize(128);
  models::wave<double> model(ctx(), cells, {});
  state<double> x(ctx(), start);
  const solve_options options{.method = method::symplectic4, .dt = 0.25, .save_at = {10.1}};
  const auto result = solve(model, x, {0, 50}, options);
  EXPECT_NEAR(result.states[0][9], start[9] * std::cos(2 * std::sin(turn / 2) * 10.1), 1e-8);
  EXPECT_NEAR(x.at(9), start[9] * std::cos(2 * std::sin(turn / 2) * 50), 1e-8);

  EXPECT_REFUSED("friction",
                 sweep(model, members::grid({{"damping", {0, 0.1}}}), x, {0, 50}, options));
  model.set("damping", 0.1);
  EXPECT_REFUSED("friction", solve(model, x, {0, 50}, options));
  EXPECT_REFUSED("as many momenta", solve(*scalar_system<double>(ctx(), problem::linear),
                                          state<double>(ctx(), 1), {0, 50}, options));
}

}  // namespace
}  // namespace rhodes::test
