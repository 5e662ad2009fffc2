// Fluxes through materials and walls, for equations in C++.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/rhs/stencil.hpp>

#include <numeric>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Fluxes);

const grid rod{.x = {10, 0.1}};

// Each of the three ways to write u' = (k (u^2)')' is a field of its own.
struct porous {
  static constexpr const char* fields[] = {"u", "v", "w"};
  struct squared : pass<> {
    static constexpr const char* fields[] = {"square"};
  };
  using passes = rhodes::passes<squared>;
  per_cell k;

  void parameters(auto& visit) { visit("k", k); }

  template <class T>
  RHODES_FN T fill(squared /*pass*/, auto /*u*/, auto /*v*/, auto w, auto /*site*/) const {
    return w() * w();
  }
  template <class T>
  RHODES_FN vec<T, 3> cell(auto u, auto v, auto /*w*/, auto square, auto site) const {
    return {
        diffusion(site.around(k), pointwise([](T own) { return own * own; }, u)),
        diffusion(
            pointwise([](T material, T own) { return 2 * material * own; }, site.around(k), v), v),
        diffusion(site.around(k), square)};
  }
};

TEST_P(Fluxes, ResistancesAddUpAndAWallAtZeroLetsHeatOut) {
  const std::vector<double> k{1, 1, 5, 1, 1e-3, 1, 1, 1, 1, 0.1};
  stencil_rhs<porous, 1> model(
      ctx(), rod, {.k = k},
      {.boundaries = {{dirichlet(2), {side::x_low}}, {dirichlet(0), {side::x_high}}}});
  // The square falls from 4 to 0 in proportion to the resistance.
  const double whole = 7 + 0.2 + 1000 + 10;
  std::vector<double> at_rest(30);
  double passed = 0;
  for (int cell = 0; cell < 10; passed += 1 / k[cell++]) {
    for (int field = 0; field < 3; ++field)
      at_rest[10 * field + cell] = 2 * std::sqrt(1 - (passed + 0.5 / k[cell]) / whole);
  }
  state<double> slope(ctx(), 30, 1);
  model(state<double>(ctx(), at_rest), slope, 0);
  EXPECT_LT(largest_difference(slope.to_host(), std::vector(30, 0.0)), 1e-11);
}

struct by_flux {
  static constexpr const char* fields[] = {"u"};
  struct flux : pass<> {
    static constexpr const char* fields[] = {"J"};
  };
  using passes = rhodes::passes<flux>;

  template <class T>
  RHODES_FN T fill(flux /*pass*/, auto u, auto /*site*/) const {
    return (1 + u()) * partial(u, 0);
  }
  template <class T>
  RHODES_FN T cell(auto /*u*/, auto j, auto site) const {
    return partial(j, 0) + T(site.time() > 1e9 ? 1 : 0);
  }
};

TEST_P(Fluxes, AFluxInAPassIsZeroAtAnInsulatingWall) {
  stencil_rhs<by_flux, 1> model(ctx(), rod, {}, {.boundaries = {{neumann(0)}}});
  state<double> slope(ctx(), 10, 1);
  model(state<double>(ctx(), random_values(10, 1)), slope, 0);
  const std::vector<double> found = slope.to_host();
  EXPECT_NEAR(std::accumulate(found.begin(), found.end(), 0.0), 0, 1e-12);
  EXPECT_TRUE(model.reads_time());
  EXPECT_REFUSED("'J' at x-low",
                 stencil_rhs<by_flux, 1>(ctx(), rod, {}, {.boundaries = {{neumann(1)}}}));
}

}  // namespace
}  // namespace rhodes::test
