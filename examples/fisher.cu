// A stencil of your own: Fisher's equation, in which a population spreads from a corner.
#include <rhodes/integrators/solve.hpp>
#include <rhodes/rhs/stencil.hpp>

#include <cmath>
#include <iostream>

struct fisher_equations {
  static constexpr const char* fields[] = {"u"};
  double diffusivity = 1;
  rhodes::per_cell growth = 1;

  void parameters(auto& visit) {
    visit("diffusivity", diffusivity);
    visit("growth", growth);
  }

  template <class T>
  RHODES_FN T cell(auto u, auto site) const {
    return T(diffusivity) * rhodes::laplacian(u) + site[growth] * u() * (1 - u());
  }
};

int main() try {
  const rhodes::context ctx;
  const rhodes::grid grid{.x = {200, 0.5}, .y = {100, 0.5}};
  rhodes::stencil_rhs<fisher_equations, 2> model(ctx, grid, {.diffusivity = 0.5},
                                                 {.boundaries = {{rhodes::neumann(0)}}});
  rhodes::state<double> u(ctx, grid.sample([](double x, double y) { return x + y < 5; }));
  rhodes::solve(model, u, {0, 20}, {.method = rhodes::method::rk4, .dt = 0.1});

  // The front's speed rises towards 2 sqrt(diffusivity growth).
  int cell = 0;
  while (u.at(cell) > 0.5) ++cell;
  const double speed = (grid.position(0, cell) - 5) / 20;
  std::cout << "the front has moved at " << speed << ", and tends to " << std::sqrt(2.0) << '\n';
  return speed > 1 && speed < std::sqrt(2.0) ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
