// Equations that run on the GPU from a file that g++ compiles: a population that is harvested while
// it is above a limit, swept over the harvest.
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/rhs/traced.hpp>

#include <cmath>
#include <iostream>

template <class Parameter>
struct fishery {
  Parameter growth = 1;
  Parameter harvest = 0;

  void parameters(auto& visit) {
    visit("growth", growth);
    visit("harvest", harvest);
  }

  template <class T>
  T derivative(T x, auto /*site*/) const {
    return T(growth) * x * (1 - x) - rhodes::where(x > T(0.1), T(harvest) * x, 0);
  }
};

int main() try {
  const rhodes::context ctx;
  rhodes::traced_system<fishery> model(ctx, {.growth = 2});

  const auto harvests = rhodes::sweep_axis::evenly("harvest", 0, 1.5, 4);
  const auto result = rhodes::sweep(model, rhodes::members::grid({harvests}),
                                    rhodes::state<double>(ctx, {0.01}), {0, 60});

  bool agrees = true;
  for (int member = 0; member < result.size(); ++member) {
    const double found = result.final_state(member)[0];
    const double exact = 1 - harvests.value_of(member) / 2;
    std::cout << "it settles at " << found << "; exactly " << exact << '\n';
    agrees = agrees && std::abs(found - exact) < 1e-4;
  }
  return agrees ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
