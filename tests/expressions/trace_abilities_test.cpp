// Vector calculus, series, reductions and delays in traced structs, against closed forms.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/rhs/traced.hpp>

#include <numbers>
#include <numeric>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(TracedAbilities);

using numbers = std::vector<double>;

numbers solved(rhs<double>& model, const numbers& start, double end,
               const solve_options& options = {.rtol = 1e-10, .atol = 1e-12}) {
  state<double> x(model.context(), start);
  solve(model, x, {0, end}, options);
  return x.to_host();
}

template <class Parameter>
struct drift_and_diffusion {
  static constexpr const char* fields[] = {"p"};
  Parameter speed = 1.5;

  void parameters(auto& visit) { visit("speed", speed); }
  template <class T>
  T cell(auto p, auto /*site*/) const {
    return rhodes::div(rhodes::grad(p()) - p() * rhodes::vector_of(speed));
  }
  template <class T>
  T boundary_value(auto wall) const {
    return wall.side() == side::x_low ? -2 * wall.time() : T(0);
  }
};

TEST_P(TracedAbilities, ClosedWallsKeepTheMassAndOpenOnesCountIt) {
  constexpr int n = 64;
  const grid cells{{n, 1.0 / n}};
  const auto mass = [](const numbers& p) { return std::accumulate(p.begin(), p.end(), 0.0) / n; };
  traced_stencil<drift_and_diffusion, 1> closed(ctx(), cells, {}, {.boundaries = {{flux()}}});
  const numbers settled = solved(closed, numbers(n, 1), 2);
  EXPECT_NEAR(mass(settled), 1, 1e-13);
  for (int i = 0; i < n; ++i)
    EXPECT_NEAR(settled[i], 1.5 * std::exp(1.5 * (i + 0.5) / n) / std::expm1(1.5), 2e-4);

  traced_stencil<drift_and_diffusion, 1> fed(ctx(), cells, {}, {.boundaries = {{flux(varying)}}});
  EXPECT_NEAR(mass(solved(fed, numbers(n, 1), 0.5)), 1.25, 1e-12);
}

template <class Parameter>
struct cooling_ball {
  static constexpr const char* fields[] = {"u", "lost"};
  static constexpr auto coordinates = rhodes::coordinates::spherical;

  template <class T>
  vec<T, 2> cell(auto u, auto /*lost*/, auto site) const {
    return {rhodes::laplacian(u), -site.integral(rhodes::laplacian(u))};
  }
};

TEST_P(TracedAbilities, ABallCoolsAtItsFirstEigenvalue) {
  constexpr int n = 50;
  constexpr double pi = std::numbers::pi;
  traced_stencil<cooling_ball, 1> model(ctx(), {{n, 1.0 / n}}, {}, {.boundaries = {{dirichlet()}}});
  numbers start(std::size_t{2} * n);
  for (int i = 0; i < n; ++i) start[i] = std::sin(pi * (i + 0.5) / n) / ((i + 0.5) / n);
  const numbers end = solved(model, start, 0.1);
  const double left = std::exp(-pi * pi / 10);
  for (int i = 0; i < n; ++i) EXPECT_NEAR(end[i], left * start[i], 2e-3);
  EXPECT_NEAR(end[n], 4 * (1 - left), 3e-3);
}

template <class Parameter>
struct nested {
  static constexpr const char* fields[] = {"u"};
  static constexpr int order = 6;

  template <class T>
  T cell(auto u, auto /*site*/) const {
    return rhodes::laplacian(2 * u() + rhodes::laplacian(u));
  }
};

TEST_P(TracedAbilities, OperatorsNest) {
  constexpr int n = 48;
  constexpr double h = 2 * std::numbers::pi / n;
  traced_stencil<nested, 1> model(ctx(), {{n, h}});
  numbers start(n);
  for (int i = 0; i < n; ++i) start[i] = std::sin(i * h);
  const numbers end = solved(model, start, 1e-5);
  for (int i = 0; i < n; ++i) EXPECT_NEAR(end[i], std::exp(-1e-5) * start[i], 1e-10);
}

template <class Parameter>
struct herd {
  series push{interpolation::hold, series_per::site};

  void parameters(auto& visit) { visit("push", push); }
  template <class T>
  T edge(T /*own*/, T /*other*/, auto /*edge*/) const {
    return 0;
  }
  template <class T>
  T node(T own, T /*input*/, auto site) const {
    return site.mean(own) - own + push(site.time(), site.id());
  }
};

TEST_P(TracedAbilities, NodesHearTheirMeanAndTheirOwnSeries) {
  traced_network<herd> model(ctx(), graph(2, {}));
  model.set("push", series_data{{0, 1, 2}, {3, 1, 0, 0, 0, 0}});
  const numbers end = solved(model, {0, 0}, 2);
  const double apart = (1 - std::exp(-1.0)) * std::exp(-1.0);
  EXPECT_LT(largest_difference(end, numbers{2 + apart, 2 - apart}), 1e-8);
  EXPECT_REFUSED("push", solved(model, {0, 0}, 3));
}

template <class Parameter>
struct late_decay {
  static constexpr const char* variables[] = {"x"};
  Parameter tau = 1;

  void parameters(auto& visit) { visit("tau", tau); }
  template <class T>
  T derivative(T x, auto site) const {
    return -site.past(x, tau);
  }
};

TEST_P(TracedAbilities, ASystemReadsItsPast) {
  traced_system<late_decay> model(ctx());
  for (const double tau : {1.0, 1.5}) {
    model.set("tau", tau);
    const double by_steps = -1 + (2 - tau) * (2 - tau) / 2;
    EXPECT_NEAR(solved(model, {1}, 2, {.method = method::rk4, .dt = 0.05})[0], by_steps, 1e-10);
  }
}

}  // namespace
}  // namespace rhodes::test
