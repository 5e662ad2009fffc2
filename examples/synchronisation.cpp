// The synchronisation curve r(K) of a network from one sweep. With Lorentzian frequencies of
// half-width 1 and many neighbours each, r is near sqrt(1 - 2 / K) above K = 2.
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/summaries.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

int main() try {
  constexpr int nodes = 400;
  std::vector<double> omega(nodes);
  for (int i = 0; i < nodes; ++i) omega[i] = std::tan(std::numbers::pi * ((i + 0.5) / nodes - 0.5));

  const rhodes::context ctx;
  rhodes::models::kuramoto<double> model(ctx, rhodes::complete_graph(nodes, 1.0 / nodes),
                                         {.omega = omega});
  const rhodes::state<double> start(ctx, nodes, 0.0);

  const auto couplings = rhodes::sweep_axis::evenly("coupling", 0, 8, 9);
  const auto result = rhodes::sweep(
      model, rhodes::members::grid({couplings}), start, {0, 60},
      {.method = rhodes::method::rk4, .dt = 0.01, .save_every = 0.1},
      {.summaries = {rhodes::models::summaries::order_parameter(model)}, .summarise_from = 30});

  bool agrees = result.failure_count() == 0;
  for (int member = 0; member < result.size(); ++member) {
    const double coupling = couplings.value_of(member);
    const double r = result.summary("r")[member].mean;
    const double theory = coupling > 2 ? std::sqrt(1 - 2 / coupling) : 0;
    std::cout << "K = " << coupling << ": r = " << r << ", in theory " << theory << '\n';
    // Without synchrony, a finite network keeps an r of the order of 1 / sqrt(nodes).
    if (coupling != 2) agrees = agrees && std::abs(r - theory) < (coupling > 2 ? 0.005 : 0.1);
  }
  return agrees ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
