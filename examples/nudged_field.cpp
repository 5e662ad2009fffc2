// Right-hand sides add up: heat diffuses round a ring, and two thermometers pull it towards their
// readings.
#include <rhodes/integrators/solve.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/rhs/gaussian/score_flow.hpp>
#include <rhodes/rhs/sum.hpp>

#include <cmath>
#include <iostream>

int main() try {
  const rhodes::context ctx;
  rhodes::models::heat<double> heat(ctx, rhodes::grid{.x = {40}});

  // The readings are 10 and 30. Their errors have the variance 2, and are correlated.
  rhodes::score_flow<double> readings(
      ctx, rhodes::gaussian{.mean = {10, 30}, .covariance = {2, 1, 1, 2}});
  auto nudged = heat + rhodes::acting_on(readings, {0, 20});

  rhodes::state<double> u(ctx, nudged.size());
  rhodes::solve(nudged, u, {0, 2000}, {.method = rhodes::method::rk4, .dt = 0.2});

  // At rest u is 20 -+ a at the thermometers and straight between, where the flux a / 5 balances
  // the pull 10 - a.
  const double exact = 20 + 10 / 1.2;
  std::cout << "u is " << u.at(20) << " at the warmer thermometer; exactly " << exact << '\n';
  return std::abs(u.at(20) - exact) < 1e-6 ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
