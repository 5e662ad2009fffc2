// Manufactured solutions with every kind of wall.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/grids.hpp"

#include <rhodes/models/heat.hpp>
#include <rhodes/rhs/stencil.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Boundaries);

// exp(-t) sin(2 x + 0.4) sin(y + 0.7), differentiated `dx` and `dy` times.
RHODES_FN double made(double t, double x, double y, int dx = 0, int dy = 0) {
  return exp(-t) * (1 << dx) * sin(2 * x + 0.4 + two_pi / 4 * dx) * sin(y + 0.7 + two_pi / 4 * dy);
}

// Every second-order operator at once, forced so that `made` solves it, with k = 1 + x y.
template <int Order>
struct forced {
  static constexpr const char* fields[] = {"u"};
  static constexpr int order = Order;
  static constexpr int radius = Order / 2 + 1;
  static constexpr bool corners = true;
  // The forcing is a pass so that its sines stay out of the marching kernels.
  struct forcing : pass<> {
    static constexpr const char* fields[] = {"f"};
  };
  using passes = rhodes::passes<forcing>;
  per_cell k;
  double of_field;
  double of_slope;

  void parameters(auto& visit) {
    visit("k", k);
    visit("of_field", of_field);
    visit("of_slope", of_slope);
  }

  template <class T>
  RHODES_FN T fill(forcing /*pass*/, auto /*u*/, auto site) const {
    const double x = site.x();
    const double y = site.y();
    const auto u = [&](int dx, int dy) { return made(site.time(), x, y, dx, dy); };
    return -u(0, 0) + 5 * (1.5 + x * y) * u(0, 0) - y * u(1, 0) - x * u(0, 1) - 0.2 * u(1, 1) -
           u(0, 1) + u(1, 0) - 0.5 * u(0, 1);
  }

  template <class T>
  RHODES_FN T cell(auto u, auto f, auto site) const {
    const T mixed = flux_divergence(
        site, [&](face across) { return across.axis() == 0 ? across.slope(u, 1) : 0; });
    return 0.5 * laplacian(u) + diffusion(site.around(k), u) + 0.2 * mixed + partial(u, 1) -
           upwind(u, {1, -0.5}) + f();
  }

  template <class T>
  RHODES_FN T boundary_value(auto wall) const {
    const auto u = [&](int dx, int dy) { return made(wall.time(), wall.x(), wall.y(), dx, dy); };
    return of_field * u(0, 0) + of_slope * wall.outward() * u(1 - wall.axis(), wall.axis());
  }
};

template <int Order>
void expect_order(const context& ctx, centring where) {
  for (const condition& wall : {dirichlet(varying), neumann(varying), robin(2, 0.5, varying)}) {
    const auto error = [&](index_t n) {
      const grid cells = cube(2, n, 1, where);
      const std::vector<double> k = cells.sample([](double x, double y) { return 1 + x * y; });
      stencil_rhs<forced<Order>, 2> model(ctx, cells, {k, wall.of_field, wall.of_slope},
                                          {.boundaries = {{wall}}});
      const auto at = [&](double t) {
        return cells.sample([t](double x, double y) { return made(t, x, y); });
      };
      state<double> u(ctx, at(0));
      solve(model, u, {0, 0.02}, {.rtol = 1e-12, .atol = 1e-12});
      return largest_difference(u.to_host(), at(0.02));
    };
    // The largest error is at a corner, where the next power of h fades slowly. The CPU would take
    // minutes on the finer grids.
    EXPECT_GT(observed_order(ctx.on_gpu() ? 32 : 16, error), Order - (ctx.on_gpu() ? 0.25 : 0.4))
        << wall.of_field << " u + " << wall.of_slope << " du/dn";
  }
}

TEST_P(Boundaries, KeepSecondOrderOnCells) { expect_order<2>(ctx(), centring::cells); }
TEST_P(Boundaries, KeepSecondOrderOnNodes) { expect_order<2>(ctx(), centring::nodes); }
TEST_P(Boundaries, KeepFourthOrderOnCells) { expect_order<4>(ctx(), centring::cells); }
TEST_P(Boundaries, KeepFourthOrderOnNodes) { expect_order<4>(ctx(), centring::nodes); }

template <int Order>
struct plate {
  static constexpr const char* fields[] = {"u"};
  static constexpr int order = Order;
  static constexpr int radius = Order / 2 + 1;
  static constexpr bool corners = true;
  struct bending : pass<> {
    static constexpr const char* fields[] = {"load"};
  };
  using passes = rhodes::passes<bending>;

  template <class T>
  RHODES_FN T fill(bending /*pass*/, auto u, auto /*site*/) const {
    return biharmonic(u);
  }
  template <class T>
  RHODES_FN T cell(auto /*u*/, auto load, auto /*site*/) const {
    return -load();
  }
};

template <int Order>
double order_of_plate(const context& ctx) {
  return observed_order(16, [&](index_t n) {
    const grid cells = cube(2, n, two_pi / 2);
    stencil_rhs<plate<Order>, 2> model(
        ctx, cells, {},
        {.boundaries = {{neumann(0)}, {dirichlet(3), {side::x_low, side::x_high}}}});
    const auto mode = [&](double base, double size) {
      return cells.sample(
          [=](double x, double y) { return base + size * std::sin(x) * std::cos(2 * y); });
    };
    const state<double> u(ctx, mode(3, 1));
    return largest_difference(ctx.to_host(model.field("load", u, 0)), mode(0, 25));
  });
}

TEST_P(Boundaries, KeepTheOrderOfTheBiharmonic) {
  EXPECT_NEAR(order_of_plate<2>(ctx()), 2, 0.1);
  EXPECT_NEAR(order_of_plate<4>(ctx()), 4, 0.1);
}

// Two rods that diffuse, with u = v and a slope of v that is minus that of u at the low end. So
// they are the two halves of one rod.
struct folded_rod {
  static constexpr const char* fields[] = {"u", "v"};

  template <class T>
  RHODES_FN vec<T, 2> cell(auto u, auto v, auto /*site*/) const {
    return {laplacian(u), laplacian(v)};
  }
  template <class T>
  RHODES_FN T ghost(auto wall) const {
    return wall.inside(1 - wall.field(), wall.layer());
  }
};

TEST_P(Boundaries, TakeACustomRuleThatReadsAnotherField) {
  const auto error = [&](index_t n) {
    const grid cells = cube(1, n, two_pi / 2);
    stencil_rhs<folded_rod, 1> model(ctx(), cells, {}, {.boundaries = {{custom()}}});
    const auto at = [&](double t) {
      const auto half = [&](double way) {
        return cells.sample([=](double x) { return std::exp(-t) * std::sin(way * x + 0.3); });
      };
      return joined(half(1), half(-1));
    };
    state<double> x(ctx(), at(0));
    solve(model, x, {0, 1}, {.method = method::rk4, .dt = 0.002});
    return largest_difference(x.to_host(), at(1));
  };
  EXPECT_NEAR(observed_order(16, error), 2, 0.1);
}

TEST_P(Boundaries, HoldAStraightProfileStill) {
  // u = 1 + 2 z, so at z = 1: 3 u + du/dn = 11.
  for (const centring where : {centring::cells, centring::nodes}) {
    for (const condition& low : {dirichlet(1), neumann(-2)}) {
      const grid cells = cube(3, 8, 1, where);
      models::heat<double> model(
          ctx(), cells, {},
          {.boundaries = {{low, {side::z_low}}, {robin(3, 1, 11), {side::z_high}}}});
      const state<double> u(ctx(),
                            cells.sample([](double, double, double z) { return 1 + 2 * z; }));
      state<double> slope(ctx(), u.size());
      model(u, slope, 0);
      EXPECT_LT(largest_difference(slope.to_host(), std::vector<double>(u.size())), 1e-12);
    }
  }
}

// The largest error in a Bessel mode of the unit disc, on a staircase.
double order_in_disc(const context& ctx, const condition& wall, double root) {
  const auto error = [&](index_t n) {
    const grid cells = around_disc(n);
    const std::vector<std::uint8_t> mask = disc_mask(cells);
    models::heat<double> model(ctx, cells, {},
                               {.boundaries = {{wall, {side::obstacle}}}, .mask = mask});
    const std::vector<double> start = cells.sample(
        [=](double x, double y) { return std::cyl_bessel_j(0, root * std::hypot(x, y)); });
    state<double> u(ctx, start);
    solve(model, u, {0, 0.05},
          {.method = method::euler, .dt = 0.1 * cells.x.spacing * cells.x.spacing});
    std::vector<double> exact = start;
    for (std::size_t i = 0; i < exact.size(); ++i)
      exact[i] *= mask[i] != 0 ? std::exp(-root * root * 0.05) : 1;
    return largest_difference(u.to_host(), exact);
  };
  return observed_order(25, error, 8);
}

TEST_P(Boundaries, AreFirstOrderOnACurvedMask) {
  const double fixed = order_in_disc(ctx(), dirichlet(0), 2.404825557695773);
  const double closed = order_in_disc(ctx(), neumann(0), 3.831705970207512);
  RecordProperty("dirichlet", std::to_string(fixed));
  RecordProperty("neumann", std::to_string(closed));
  EXPECT_NEAR(fixed, 1, 0.2);
  EXPECT_GT(closed, 0.9);
}

TEST_P(Boundaries, OfABoxAndOfAMaskAroundItAgree) {
  const grid outer{.x = {77}, .y = {12}};
  const grid inner{.x = {70, 1, 3}, .y = {9, 1, 2}};
  const auto mask = outer.sample<std::uint8_t>(
      [](double x, double y) { return x > 3 && x < 73 && y > 2 && y < 11; });
  const auto solved = [&](const grid& cells, const stencil_options& walls) {
    models::heat<double> model(ctx(), cells, {}, walls);
    state<double> u(ctx(), cells.sample([](double x, double y) { return std::sin(x * y); }));
    solve(model, u, {0, 2}, {.method = method::rk4, .dt = 0.1});
    return u.to_host();
  };
  const condition wall = robin(1, 2, 3);
  const std::vector<double> all = solved(outer, {{{wall, {side::obstacle}}}, mask});
  std::vector<double> open;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (mask[i] != 0) open.push_back(all[i]);
  }
  EXPECT_LT(largest_difference(open, solved(inner, {.boundaries = {{wall}}})), 1e-14);
}

}  // namespace
}  // namespace rhodes::test
