// mpirun -n 4 across_ranks: one network across the ranks, and then a sweep that they share.
// Identical oscillators on a well-connected graph fall into step, so r must reach 1.
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/observables.hpp>
#include <rhodes/models/summaries.hpp>
#include <rhodes/mpi.hpp>

#include <cmath>
#include <iostream>

namespace {

bool falls_into_step(const rhodes::communicator& ranks) {
  const rhodes::graph topology = rhodes::random_regular_graph(1000, 6);
  std::vector<double> phases(topology.nodes());
  for (int i = 0; i < topology.nodes(); ++i) phases[i] = std::sin(i);

  const rhodes::context ctx({.ranks = ranks});
  rhodes::models::kuramoto<double> model(ctx, topology);
  rhodes::state<double> x(ctx, model.part_of(phases));
  const auto seen =
      rhodes::observe(model, x, {0, 10}, {}, {rhodes::models::order_parameter(model)});
  const std::vector<double> last = model.gather(x);

  rhodes::models::kuramoto<double> whole(ctx.alone(), topology);
  const auto couplings = rhodes::members::grid({{"coupling", {0, 0.1, 1}}});
  const auto swept = rhodes::sweep(
      whole, couplings, rhodes::state<double>(ctx.alone(), phases), {0, 10}, {},
      {.summaries = {rhodes::models::summaries::order_parameter(whole)}, .ranks = ranks});
  if (ranks.rank() > 0) return true;

  const double r = seen.observed.back()[0];
  std::cout << "r = " << r << " on " << ranks.size() << " ranks\n";
  return r > 1 - 1e-9 && std::abs(swept.summary("r")[2].last - r) < 1e-9 &&
         std::abs(swept.final_state(2)[999] - last[999]) < 1e-5;
}

}  // namespace

int main() {
  const rhodes::communicator ranks = rhodes::mpi::world();
  try {
    bool agrees = false;
    ranks.together([&] { agrees = falls_into_step(ranks); });
    return agrees ? 0 : 1;
  } catch (const rhodes::error& failed) {
    if (ranks.rank() == 0) std::cerr << failed.what() << '\n';
    return 1;
  }
}
