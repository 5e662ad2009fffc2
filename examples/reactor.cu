// Three fields, mixed boundaries and an obstacle: a + b -> c, in a stream past a cylinder that
// absorbs b.
#include <rhodes/integrators/solve.hpp>
#include <rhodes/rhs/stencil.hpp>

#include <iostream>

struct reactor_equations {
  static constexpr const char* fields[] = {"a", "b", "c"};
  double diffusivity = 0.05;
  double rate = 2;

  void parameters(auto& visit) {
    visit("diffusivity", diffusivity);
    visit("rate", rate);
  }

  template <class T>
  RHODES_FN rhodes::vec<T, 3> cell(auto a, auto b, auto c, auto site) const {
    // Potential flow past the unit circle.
    const T x = site.x();
    const T y = site.y();
    const T fall = 1 / ((x * x + y * y) * (x * x + y * y));
    const rhodes::vec<T, 2> velocity{1 - (x * x - y * y) * fall, -2 * x * y * fall};
    const auto carried = [&](auto u) {
      return T(diffusivity) * rhodes::laplacian(u) - rhodes::upwind<1>(u, velocity);
    };
    const T made = T(rate) * a() * b();
    return {carried(a) - made, carried(b) - made, carried(c) + made};
  }

  // A jet of b, in pulses.
  template <class T>
  RHODES_FN T boundary_value(auto wall) const {
    return rhodes::exp(-wall.y() * wall.y()) * (1 + rhodes::sin(3 * wall.time())) / 2;
  }
};

int main() try {
  using rhodes::side;
  const rhodes::context ctx;
  const rhodes::grid grid{.x = {120, 0.1, -4}, .y = {60, 0.1, -3}};
  const rhodes::stencil_options walls{
      .boundaries = {{rhodes::neumann(0)},
                     {rhodes::dirichlet(1), {side::x_low}, "a"},
                     {rhodes::dirichlet(rhodes::varying), {side::x_low}, "b"},
                     {rhodes::dirichlet(0), {side::x_low}, "c"},
                     {rhodes::robin(5, 1, 0), {side::obstacle}, "b"}},
      .mask = grid.sample<std::uint8_t>([](double x, double y) { return x * x + y * y > 1; })};
  rhodes::stencil_rhs<reactor_equations, 2> model(ctx, grid, {}, walls);

  std::vector<double> start(model.size(), 0);
  std::fill_n(start.begin(), grid.cells(), 1);
  rhodes::state<double> x(ctx, start);
  rhodes::solve(model, x, {0, 10}, {.method = rhodes::method::rk4, .dt = 0.02});

  // Each a that reacts becomes a c, and both are carried alike.
  const std::vector<double> a = ctx.to_host(model.field("a", x, 10));
  const std::vector<double> c = ctx.to_host(model.field("c", x, 10));
  double most = 0;
  double imbalance = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    most = rhodes::max(most, c[i]);
    imbalance = rhodes::max(imbalance, std::abs(a[i] + c[i] - 1));
  }
  std::cout << "c reaches " << most << ", and a + c is 1 within " << imbalance << '\n';
  return most > 0.2 && most < 1 && imbalance < 1e-12 ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
