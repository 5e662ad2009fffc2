// Each operator against the derivatives of a product of sines, on a periodic grid.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/grids.hpp"

#include <rhodes/rhs/stencil.hpp>

#include <algorithm>
#include <map>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Operators);

template <int Order, int Dimensions>
struct every_operator {
  static constexpr const char* fields[] = {"u"};
  static constexpr int order = Order;
  static constexpr int radius = Order / 2 + 1;
  static constexpr bool corners = true;
  struct results : pass<> {
    static constexpr const char* fields[] = {"gradient",   "laplacian", "divergence",
                                             "diffusion",  "upwind",    "first_upwind",
                                             "biharmonic", "flux",      "along_face"};
  };
  using passes = rhodes::passes<results>;
  per_cell k;

  void parameters(auto& visit) { visit("k", k); }

  template <class T>
  RHODES_FN vec<T, 9> fill(results /*pass*/, auto u, auto site) const {
    constexpr int last = Dimensions - 1;
    const auto square = pointwise([](T value) { return value * value; }, u);
    T spread = 0;
    if constexpr (Dimensions == 1) spread = divergence(square);
    if constexpr (Dimensions == 2) spread = divergence(square, u);
    if constexpr (Dimensions == 3) spread = divergence(square, u, u);
    const auto carried = [&](face across) {
      return sin(across.position(site, 0)) * across.value(u);
    };
    return {gradient(u)[last],
            laplacian(u),
            spread,
            diffusion(site.around(k), u),
            upwind(u, last, u()),
            upwind<1>(u, 0, u()),
            biharmonic(u),
            flux_divergence(site, carried),
            flux_divergence(site, [&](face across) { return across.slope(u, last); })};
  }

  template <class T>
  RHODES_FN T cell(auto u, auto... /*others*/) const {
    return u();
  }
};

// The derivative of the product over the axes of sin(x + 1 + axis), once along each listed axis.
template <int Dimensions>
struct sines {
  double at[3];

  double operator()(std::initializer_list<int> axes = {}) const {
    double product = 1;
    for (int axis = 0; axis < Dimensions; ++axis)
      product *= std::sin(at[axis] + 1 + axis +
                          two_pi / 4 * static_cast<double>(std::ranges::count(axes, axis)));
    return product;
  }
};

template <int Dimensions>
double exact(const std::string& name, const sines<Dimensions>& u) {
  constexpr int last = Dimensions - 1;
  if (name == "gradient") return u({last});
  if (name == "upwind") return u() * u({last});
  if (name == "first_upwind") return u() * u({0});
  if (name == "biharmonic") return Dimensions * Dimensions * u();
  double sum = name == "flux" ? std::cos(u.at[0]) * u() : 0;
  for (int a = 0; a < Dimensions; ++a) {
    if (name == "laplacian") sum += u({a, a});
    if (name == "divergence") sum += (a == 0 ? 2 * u() : 1) * u({a});
    if (name == "diffusion") sum += u({a}) * u({a}) + (2 + u()) * u({a, a});
    if (name == "flux") sum += std::sin(u.at[0]) * u({a});
    if (name == "along_face") sum += u({a, last});
  }
  return sum;
}

template <int Order, int Dimensions>
void expect_orders(const context& ctx) {
  const auto errors = [&](index_t n) {
    const grid cells = cube(Dimensions, n, two_pi);
    const auto sample = [&](const auto& of) {
      return cells.sample(
          [&](double x, double y, double z) { return of(sines<Dimensions>{{x, y, z}}); });
    };
    const std::vector<double> k = sample([](auto u) { return 2 + u(); });
    stencil_rhs<every_operator<Order, Dimensions>, Dimensions> model(ctx, cells, {.k = k});
    const state<double> x(ctx, sample([](auto u) { return u(); }));
    std::map<std::string, double> found;
    for (const std::string& name : model.auxiliary_names()) {
      found[name] = largest_difference(ctx.to_host(model.field(name, x, 0)),
                                       sample([&](auto u) { return exact(name, u); }));
    }
    return found;
  };
  const auto coarse = errors(Order == 4 ? 40 : 24);
  ASSERT_EQ(coarse.size(), 9U);
  for (const auto& [name, fine] : errors(Order == 4 ? 80 : 48)) {
    EXPECT_NEAR(std::log2(coarse.at(name) / fine), name == "first_upwind" ? 1 : Order, 0.15)
        << name;
  }
}

TEST_P(Operators, AreSecondOrderOnAPlane) { expect_orders<2, 2>(ctx()); }
TEST_P(Operators, AreSecondOrderInSpace) { expect_orders<2, 3>(ctx()); }
TEST_P(Operators, AreFourthOrderOnALine) { expect_orders<4, 1>(ctx()); }
TEST_P(Operators, AreFourthOrderOnAPlane) { expect_orders<4, 2>(ctx()); }

}  // namespace
}  // namespace rhodes::test
