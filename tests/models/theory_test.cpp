// Each built-in model against a closed form, by its edge function and separated.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/graphs.hpp"

#include <rhodes/models/adaptive_kuramoto.hpp>
#include <rhodes/models/consensus.hpp>
#include <rhodes/models/diffusion.hpp>
#include <rhodes/models/fitzhugh_nagumo.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/sis.hpp>
#include <rhodes/models/stuart_landau.hpp>
#include <rhodes/models/swing.hpp>
#include <rhodes/models/wilson_cowan.hpp>

#include <complex>
#include <numbers>

namespace rhodes::test {
namespace {

using std::numbers::pi;
using values = std::vector<double>;
RHODES_DEVICE_SUITE(Theory);

graph pair() { return {2, {{0, 1}}, direction::undirected}; }

// The state at `end`. Every way of getting there must agree, in float too.
template <class Equations>
values solved(const context& ctx, const graph& topology, const Equations& equations,
              const values& start, double end) {
  const auto by = [&]<class T>(T /*precision*/, std::optional<bool> separate,
                               const solve_options& options) {
    models::built_in_network<Equations, T> model(ctx, topology, equations, {.separate = separate});
    state<T> x(ctx, std::vector<T>(start.begin(), start.end()));
    solve(model, x, {0, end}, options);
    return x.to_host();
  };
  const solve_options tight{.rtol = 1e-12, .atol = 1e-14};
  const solve_options fixed{.method = method::rk4, .dt = 0.02, .on_warning = [](const auto&) {}};
  values found = by(0.0, false, tight);
  if constexpr (requires { Equations::edge_variables; } ||
                std::is_same_v<Equations, models::consensus_equations>) {
    EXPECT_LT(largest_difference(by(0.0, {}, fixed), found), 1e-5);
  } else {
    EXPECT_LT(largest_difference(by(0.0, true, tight), found), 1e-9);
    EXPECT_LT(largest_difference(by(0.0, true, fixed), found), 1e-5);
  }
  EXPECT_LT(largest_difference(by(0.0F, {}, fixed), found), 1e-2);
  return found;
}

// Identical oscillators in phase, with k neighbours each, turn at omega - coupling k sin(lag).
TEST_P(Theory, APhaseLagShiftsTheCommonFrequency) {
  const values x =
      solved(ctx(), ring_graph(9, 4),
             models::kuramoto_equations{.coupling = 0.5, .omega = 3, .lag = 0.4}, values(9), 2);
  EXPECT_LT(largest_difference(x, values(9, 2 * (3 - 2 * std::sin(0.4)))), 1e-10);
}

// Locked, each k is cos d, and the frequencies' gap is 2 coupling cos d sin d.
TEST_P(Theory, AdaptiveOscillatorsLockWithTheWeightsThatTheyLearn) {
  const values omega{-0.25, 0.25};
  const values x =
      solved(ctx(), pair(), models::adaptive_kuramoto_equations{.omega = omega, .rate = 1},
             {0, 0, 1, 0.5}, 40);
  const double d = pi / 12;
  EXPECT_NEAR(x[1] - x[0], d, 1e-10);
  EXPECT_LT(largest_difference(values{x[2], x[3]}, values(2, std::cos(d))), 1e-10);
}

TEST_P(Theory, AGeneratorAndALoadSwingAndSettle) {
  const values power{1, -1};
  const values x =
      solved(ctx(), pair(), models::swing_equations{.coupling = 2, .power = power, .damping = 1},
             values(4), 60);
  EXPECT_LT(largest_difference(x, values{pi / 12, -pi / 12, 0, 0}), 1e-10);
  // Small swings have the frequency sqrt(2 coupling / inertia).
  const values y =
      solved(ctx(), pair(), models::swing_equations{.coupling = 3, .damping = 0.0, .inertia = 2},
             {1e-5, -1e-5, 0, 0}, 5);
  EXPECT_NEAR(y[0], 1e-5 * std::cos(5 * std::sqrt(3.0)), 1e-12);
}

// In antiphase the coupling lowers the growth g by 2 coupling, and |z|^2 is logistic.
TEST_P(Theory, StuartLandauOscillatorsReachTheirCycle) {
  const values z = solved(
      ctx(), pair(), models::stuart_landau_equations{.coupling = 0.25, .growth = 2, .omega = 3},
      {0.1, -0.1, 0, 0}, 2);
  const std::complex exact = std::polar(std::sqrt(1.5 / (1 + 149 * std::exp(-6.0))), 6.0);
  EXPECT_LT(largest_difference(z, values{exact.real(), -exact.real(), exact.imag(), -exact.imag()}),
            1e-10);
}

// exp(J t) (1, 0) for J = [[a, b], [c, d]].
values linear_response(double a, double b, double c, double d, double t) {
  const std::complex root = std::sqrt(std::complex((a - d) * (a - d) / 4 + b * c));
  const std::complex ratio = std::sinh(root * t) / root;
  const double decay = std::exp((a + d) / 2 * t);
  return {decay * (std::cosh(root * t) + (a - d) / 2 * ratio).real(), decay * c * ratio.real()};
}

// At rest at v, a small antiphase push sees the Jacobian with 2 coupling taken from its corner.
TEST_P(Theory, FitzHughNagumoCellsRingAsTheirJacobianSays) {
  constexpr double v = -1.1;
  constexpr double w = (v + 0.7) / 0.8;
  constexpr double push = 1e-6;
  const values x =
      solved(ctx(), pair(),
             models::fitzhugh_nagumo_equations{.coupling = 0.05, .current = w - v + v * v * v / 3},
             {v + push, v - push, w, w}, 9);
  const values expected = linear_response(1 - v * v - 0.1, -1, 0.08, -0.08 * 0.8, 9);
  EXPECT_LT(largest_difference(values{(x[0] - v) / push, (x[2] - w) / push}, expected), 1e-4);
}

// Undriven, silence is a fixed point, where S has the slope gain s (1 - s), s = 1 / (1 + e^(gain
// theta)).
TEST_P(Theory, WilsonCowanPopulationsFallSilentAsTheirJacobianSays) {
  const auto slope = [](double gain, double theta) {
    const double s = 1 / (1 + std::exp(gain * theta));
    return gain * s * (1 - s);
  };
  constexpr double push = 1e-7;
  const models::wilson_cowan_equations equations{
      .coupling = 5, .p = 0.0, .theta_e = 2, .theta_i = 1, .tau_e = 2, .tau_i = 3};
  const values x = solved(ctx(), pair(), equations, {push, push, 0, 0}, 3);
  const double e = slope(1.3, 2);
  const double i = slope(2, 1);
  const values expected =
      linear_response((21 * e - 1) / 2, -12 * e / 2, 15 * i / 3, (-3 * i - 1) / 3, 3);
  EXPECT_LT(largest_difference(values{x[0] / push, x[2] / push}, expected), 1e-4);
}

TEST_P(Theory, AWaveOnARingDiffusesAtItsEigenvalue) {
  values wave(50);
  for (int i = 0; i < 50; ++i) wave[i] = std::cos(2 * pi * 3 * i / 50);
  const values x = solved(ctx(), ring_graph(50),
                          models::diffusion_equations{.diffusivity = 2, .source = 0.5}, wave, 4);
  for (double& value : wave) value = 2 + value * std::exp(-16 * (1 - std::cos(2 * pi * 3 / 50)));
  EXPECT_LT(largest_difference(x, wave), 1e-10);
}

// The gap obeys d' = -2 coupling tanh d, so sinh d decays exponentially.
TEST_P(Theory, TwoOpinionsCloseTheirGap) {
  const values x =
      solved(ctx(), pair(), models::consensus_equations{.coupling = 0.5, .drift = 1}, {-2, 2}, 3);
  const double gap = std::asinh(std::sinh(4.0) * std::exp(-3.0));
  EXPECT_LT(largest_difference(x, values{3 - gap / 2, 3 + gap / 2}), 1e-10);
}

// On a regular graph of degree k the threshold is infection k = recovery.
TEST_P(Theory, AnEpidemicLastsOnlyAboveItsThreshold) {
  for (const double infection : {0.25, 1.0}) {
    const values x = solved(ctx(), random_regular_graph(60, 4),
                            models::sis_equations{.infection = infection, .recovery = 2},
                            random_values(60, 1), 30);
    EXPECT_LT(largest_difference(x, values(60, std::max(0.0, 1 - 0.5 / infection))), 1e-10);
  }
}

}  // namespace
}  // namespace rhodes::test
