#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/grids.hpp"

#include <rhodes/rhs/stencil.hpp>

#include <algorithm>
#include <numeric>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Passes);

// u' = mean(u) - u.
struct levelling {
  static constexpr const char* fields[] = {"u"};
  struct total : pass<pass_kind::sum> {
    static constexpr const char* fields[] = {"sum"};
  };
  struct average : pass<pass_kind::mean> {
    static constexpr const char* fields[] = {"mean"};
  };
  struct excess : pass<> {
    static constexpr const char* fields[] = {"excess"};
  };
  struct lowest : pass<pass_kind::minimum> {
    static constexpr const char* fields[] = {"least", "least_negated"};
  };
  struct highest : pass<pass_kind::maximum> {
    static constexpr const char* fields[] = {"most"};
  };
  using passes = rhodes::passes<total, average, excess, lowest, highest>;

  template <class T>
  RHODES_FN T fill(auto /*pass*/, auto u, auto... /*earlier*/) const {
    return u();
  }
  template <class T>
  RHODES_FN T fill(excess /*pass*/, auto u, T /*sum*/, T mean, auto /*site*/) const {
    return u() - mean;
  }
  template <class T>
  RHODES_FN vec<T, 2> fill(lowest /*pass*/, auto u, auto... /*earlier*/) const {
    return {u(), -u()};
  }
  template <class T>
  RHODES_FN T cell(auto /*u*/, T /*sum*/, T /*mean*/, auto over, auto... /*rest*/) const {
    return -over();
  }
};

TEST_P(Passes, ReduceOverTheOpenCells) {
  const grid cells = around_disc(201);
  const std::vector<std::uint8_t> mask = disc_mask(cells);
  stencil_rhs<levelling, 2> model(ctx(), cells, {}, {.mask = mask});
  std::vector<double> start = random_values(model.size(), 1);
  std::vector<double> open;
  for (std::size_t i = 0; i < start.size(); ++i) {
    if (mask[i] != 0)
      open.push_back(start[i]);
    else
      start[i] = i % 2 == 0 ? 9 : -9;
  }
  const double sum = std::accumulate(open.begin(), open.end(), 0.0);
  const double mean = sum / static_cast<double>(open.size());
  state<double> x(ctx(), start);
  const auto number = [&](const char* name) {
    return ctx().to_host(model.field(name, x, 0)).at(0);
  };
  EXPECT_NEAR(number("sum"), sum, 1e-9);
  EXPECT_NEAR(number("mean"), mean, 1e-13);
  EXPECT_EQ(number("least"), std::ranges::min(open));
  EXPECT_EQ(number("least_negated"), -std::ranges::max(open));
  EXPECT_EQ(number("most"), std::ranges::max(open));
  EXPECT_REFUSED("there are u, sum, mean, excess", model.field("median", x, 0));

  // Long enough for a CUDA graph.
  solve(model, x, {0, 1}, {.method = method::rk4, .dt = 0.005});
  for (std::size_t i = 0; i < start.size(); ++i) {
    if (mask[i] != 0) start[i] = mean + (start[i] - mean) * std::exp(-1);
  }
  EXPECT_LT(largest_difference(x.to_host(), start), 1e-11);
}

// u' = -d(flux)/dx, where a call makes the flux.
struct carried {
  static constexpr const char* fields[] = {"u"};
  struct outside : pass<pass_kind::called> {
    static constexpr const char* fields[] = {"flux"};
  };
  using passes = rhodes::passes<outside>;

  template <class T>
  RHODES_FN T cell(auto /*u*/, auto flux, auto site) const {
    return -flux_divergence(site, [&](face across) { return across.value(flux); });
  }
};

struct scaled {
  view<const double> from;
  view<double> to;
  double factor;
  RHODES_FN void operator()(index_t i) const { to[i] = factor * from[i]; }
};

struct carrier : stencil_rhs<carried, 1> {
  using stencil_rhs::stencil_rhs;
  double fails_after = HUGE_VAL;

  void call_pass(const pass_call<double>& pass) override {
    if (pass.time > fails_after) throw std::range_error("too late");
    context().for_each(pass.output.size(), scaled{pass.input("u"), pass.output, pass.time});
  }
};

double total_of(const state<double>& x) {
  const std::vector<double> values = x.to_host();
  return std::accumulate(values.begin(), values.end(), 0.0);
}

TEST_P(Passes, FillFieldsThatHaveTheirOwnBoundaries) {
  carrier model(ctx(), {.x = {50}}, {},
                {.boundaries = {{neumann(0)},
                                {dirichlet(3), {side::x_low}, "flux"},
                                {dirichlet(1), {side::x_high}, "flux"}}});
  state<double> x(ctx(), 50, 1);
  std::vector<double> fluxes;
  solve(model, x, {0, 1}, {.save_every = 0.5}, [&](const snapshot<double>& saved) {
    fluxes.push_back(ctx().to_host(model.field("flux", saved.values(), saved.time()))[25]);
  });
  EXPECT_NEAR(total_of(x), 52, 1e-12);
  EXPECT_LT(largest_difference(fluxes, std::vector{0.0, 0.5, 1.0}), 1e-12);
}

TEST_P(Passes, ThatThrowLeaveAWholeStep) {
  const grid cells{.x = {50}};
  carrier model(ctx(), cells);
  const solve_options fixed{.method = method::rk4, .dt = 0.125};
  state<double> expected(ctx(), random_values(50, 1));
  state<double> x = expected;
  solve(model, expected, {0, 0.625}, fixed);
  model.fails_after = 0.7;
  EXPECT_THROW(solve(model, x, {0, 2}, fixed), std::range_error);
  EXPECT_EQ(x.to_host(), expected.to_host());

  stencil_rhs<carried, 1> forgetful(ctx(), cells);
  EXPECT_REFUSED("must override call_pass", solve(forgetful, x, {0, 1}));
}

template <int Dx, int Dy>
struct reaching {
  static constexpr const char* fields[] = {"u"};
  using passes = rhodes::passes<carried::outside>;

  template <class T>
  RHODES_FN T cell(auto u, auto... /*rest*/) const {
    return u(Dx, Dy);
  }
};

// No one cell reads all that the grid does.
struct branching {
  static constexpr const char* fields[] = {"u", "v"};

  template <class T>
  RHODES_FN vec<T, 2> cell(auto u, auto v, auto site) const {
    if (site.index(0) == 2500) return {v(1), 0};
    return {u() > T(0.99) ? u(-1) : u(), site.index(0) > 4000 ? v(-1) : 0};
  }
};

TEST_P(Passes, MayReadOnlyInSomeCells) {
  constexpr int cells = 5003;
  stencil_rhs<branching, 1> model(ctx(), grid{.x = {cells}});
  const std::vector<double> start = random_values(model.size(), 2);
  std::vector<double> expected(start.size());
  for (int i = 0; i < cells; ++i) {
    expected[i] = start[i] > 0.99 ? start[(i + cells - 1) % cells] : start[i];
    expected[cells + i] = i > 4000 ? start[cells + i - 1] : 0;
  }
  expected[2500] = start[cells + 2501];
  const state<double> x(ctx(), start);
  state<double> dxdt(ctx(), model.size());
  model(x, dxdt, 0);
  EXPECT_EQ(dxdt.to_host(), expected);
}

TEST(StencilEquations, MayReadOnlyWhatTheyDeclare) {
  const context ctx(device::cpu);
  const grid plane{.x = {9}, .y = {9}};
  EXPECT_REFUSED("int radius = 2", stencil_rhs<reaching<2, 0>, 2>(ctx, plane));
  EXPECT_REFUSED("corners = true", stencil_rhs<reaching<1, 1>, 2>(ctx, plane));
  EXPECT_REFUSED("read along y", stencil_rhs<reaching<0, 1>, 1>(ctx, grid{.x = {9}}));
  EXPECT_REFUSED("for a grid in 1D", stencil_rhs<reaching<0, 1>, 1>(ctx, plane));
}

}  // namespace
}  // namespace rhodes::test
