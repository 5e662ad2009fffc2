// The basin stability of a power grid: the share of random kicks to one machine after which the
// grid returns to synchrony (Menck, Heitzig, Kurths and Schellnhuber, 2014).
#include <rhodes/core/random.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/summaries.hpp>
#include <rhodes/models/swing.hpp>
#include <rhodes/rhs/network/generators.hpp>

#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

namespace {

// Generators and consumers take turns on a ring.
constexpr int machines = 6;
constexpr int kicks = 400;
constexpr double coupling = 4;
constexpr double damping = 0.1;
constexpr double end = 150;
constexpr double tolerated_speed = 0.1;

double power_of(int machine) { return machine % 2 == 0 ? 1 : -1; }

// Angles and then speeds: the synchronous state, with machine 0 kicked.
std::vector<double> start_of(int kick) {
  std::vector<double> x(std::size_t{2} * machines);
  for (int i = 0; i < machines; i += 2) x[i] = std::asin(1 / (2 * coupling));
  const rhodes::random_sequence random{.seed = 1, .stream = static_cast<std::uint64_t>(kick)};
  x[0] += std::numbers::pi * (2 * random.uniform(0) - 1);
  x[machines] = 15 * (2 * random.uniform(1) - 1);
  return x;
}

// The check: the same question, put to Odeint with a plain loop.
bool returns_by_odeint(int kick) {
  const auto swing = [](const std::vector<double>& x, std::vector<double>& dxdt, double /*t*/) {
    for (int i = 0; i < machines; ++i) {
      const double flow = std::sin(x[(i + 1) % machines] - x[i]) +
                          std::sin(x[(i + machines - 1) % machines] - x[i]);
      dxdt[i] = x[machines + i];
      dxdt[machines + i] = power_of(i) - damping * x[machines + i] + coupling * flow;
    }
  };
  std::vector<double> x = start_of(kick);
  boost::numeric::odeint::runge_kutta4<std::vector<double>> stepper;
  for (int step = 0; step < 100 * end; ++step) stepper.do_step(swing, x, 0.0, 0.01);
  return std::all_of(x.begin() + machines, x.end(),
                     [](double speed) { return std::abs(speed) < tolerated_speed; });
}

}  // namespace

int main() try {
  const rhodes::context ctx;
  std::vector<double> power(machines);
  for (int i = 0; i < machines; ++i) power[i] = power_of(i);
  rhodes::models::swing<double> grid(ctx, rhodes::ring_graph(machines),
                                     {.coupling = coupling, .power = power, .damping = damping});
  std::vector<double> starts;
  for (int kick = 0; kick < kicks; ++kick)
    std::ranges::copy(start_of(kick), std::back_inserter(starts));

  namespace summaries = rhodes::models::summaries;
  const auto result = rhodes::sweep(
      grid, rhodes::members(kicks), rhodes::state<double>(ctx, starts), {0, end}, {.rtol = 1e-8},
      {.summaries = {summaries::minimum(grid, "speed"), summaries::maximum(grid, "speed")}});

  int returned = 0;
  int disputed = 0;
  for (int kick = 0; kick < kicks; ++kick) {
    const bool returns = result.summary("min[speed]")[kick].last > -tolerated_speed &&
                         result.summary("max[speed]")[kick].last < tolerated_speed;
    returned += returns ? 1 : 0;
    disputed += returns != returns_by_odeint(kick) ? 1 : 0;
  }
  std::cout << "basin stability " << 1.0 * returned / kicks << "; Odeint differs on " << disputed
            << " of " << kicks << " kicks\n";
  // The way back can be chaotic, so a few kicks are for no solver to decide.
  return result.failure_count() == 0 && returned > 0 && returned < kicks && disputed <= kicks / 50
             ? 0
             : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
