#include "pair_of_solves.hpp"

#include <rhodes/rhs/stencil.hpp>

namespace rhodes::test {
namespace {

RHODES_RANKS_SUITE(SplitStencil);

// It asks all that a cell or a wall can say about its place.
struct placed_equations {
  static constexpr const char* fields[] = {"u"};
  static constexpr bool corners = true;
  per_cell source = 0;
  double numbers = 0;

  void parameters(auto& visit) { visit("source", source); }

  // With a pass it compiles only the kernels of the fused path.
  struct mean : pass<pass_kind::mean> {
    static constexpr const char* fields[] = {"mean"};
  };
  using passes = rhodes::passes<mean>;

  template <class T>
  RHODES_FN T fill(mean /*pass*/, auto u, auto /*site*/) const {
    return u();
  }
  template <class T>
  RHODES_FN T cell(auto u, T level, auto site) const {
    if (numbers != 0)
      return site.index(0) + site.cells(0) * site.index(1) + site.cells(1) * site.y();
    return u(1, 1) + u(-1, -1) + laplacian(u) - 2 * level + site.around(source)(0, -1);
  }
  template <class T>
  RHODES_FN T noise(T own, auto site) const {
    return own * site.y() / 10;
  }
  template <class T>
  RHODES_FN T boundary_value(auto wall) const {
    return wall.x() + wall.y() + wall[source];
  }
  template <class T>
  RHODES_FN T ghost(auto wall) const {
    return wall.y() * wall.inside(0, 3);
  }
};
using placed = stencil_rhs<placed_equations, 2>;

const grid cells{.x = {5}, .y = {17, 0.5, -2}};

TEST_P(SplitStencil, ACellKnowsItsPlaceInTheWhole) {
  placed model(all(), cells, {.numbers = 1});
  const state<double> u(all(), model.size(), 0);
  state<double> found(all(), model.size());
  model.evaluate(u, found, 0);
  std::vector<double> expected = cells.sample([](double /*x*/, double y) { return 17 * y; });
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] += static_cast<double>(i);
  EXPECT_EQ(found.to_host(), model.part_of(expected));
}

TEST_P(SplitStencil, WallsAndNoiseAgreeWithOneProcess) {
  const std::vector<double> source = random_values(cells.cells(), 4);
  const placed_equations equations{.source = source};
  for (const stencil_options& walls :
       std::vector<stencil_options>{{},
                                    {{{dirichlet(varying)}}},
                                    {{{neumann(varying), {side::x_low, side::x_high}}}},
                                    {{{custom(), {side::x_low, side::x_high}}}}}) {
    placed split(all(), cells, equations, walls);
    placed whole(alone(), cells, equations, walls);
    const solve_options options{.method = method::heun, .dt = 0.01, .seed = 5};
    EXPECT_LT(pair_of_solves(split, whole, options, 0.1).difference, 1e-13);
  }
}

TEST_P(SplitStencil, AGhostThatMayReadAcrossRanksIsRefused) {
  const auto make = [](const context& ctx) { const placed model(ctx, cells, {}, {{{custom()}}}); };
  EXPECT_NO_THROW(make(alone()));
  EXPECT_TRUE(world().size() == 1 || throws<split_error>("custom boundary", [&] { make(all()); }));
}

}  // namespace
}  // namespace rhodes::test
