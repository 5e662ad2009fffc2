// Noise against closed forms. A bound on a sampled mean is about four of its standard errors.
#include "forcing/runs.hpp"

#include <rhodes/integrators/langevin.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/observables.hpp>
#include <rhodes/rhs/gaussian/score_flow.hpp>

#include <numbers>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(NoiseTheory);

constexpr index_t paths = 200'000;

TEST(Normals, AreBoxAndMullersToTheRoundingOfAFloat) {
  double worst = 0;
  for (std::uint32_t i = 0; i < 200'000; ++i) {
    auto words = detail::philox({i, 0, 0, 0}, 1);
    words[0] >>= i % 33 == 32 ? 0 : i % 33;
    const float u = std::fma(static_cast<float>(words[0]), 0x1.fffffep-33F, 0x1p-33F);
    const double radius = std::sqrt(-2 * std::log(double{u}));
    const double quarters =
        static_cast<int>(words[1] << 1 | 1) * 0x1p-31 + (words[1] >> 31 != 0 ? 2 : 0);
    const auto [first, second] = detail::normal_pair(words[0], words[1]).items;
    const double angle = quarters * std::numbers::pi / 2;
    worst =
        max(worst, std::hypot(first - radius * std::cos(angle), second - radius * std::sin(angle)) /
                       radius);
  }
  EXPECT_LT(worst, 4e-7);
  EXPECT_NEAR(detail::normal_radius(~0U), std::sqrt(0x1p-23), 1e-9);
  EXPECT_NEAR(detail::normal_radius(0), std::sqrt(66 * std::log(2)), 1e-6);
}

TEST_P(NoiseTheory, IncrementsAreNormalAndIndependent) {
  constexpr index_t count = 1'000'000;
  const solve_options unit{.method = method::euler, .dt = 1};
  const numbers w = wiener(ctx(), count, {0, 1}, unit);
  for (const double edge : {-3.5, -2.0, -0.5, 0.0, 1.0, 3.0}) {
    const double share = std::erfc(-edge / std::numbers::sqrt2) / 2;
    EXPECT_NEAR(mean_of(count, [&](index_t i) { return w[i] < edge ? 1 : 0; }), share,
                4 * std::sqrt(share * (1 - share) / count));
  }
  EXPECT_NEAR(mean_product(w, w), 1, 0.006);
  for (const int shift : {1, 2, 3, 4}) {
    EXPECT_NEAR(mean_of(count - 4, [&](index_t i) { return w[i] * w[i + shift]; }), 0, 0.004);
    EXPECT_NEAR(mean_of(count - 4, [&](index_t i) { return std::pow(w[i] * w[i + shift], 2); }), 1,
                0.015);
  }
  // Another seed, the next step, a step of another size, and one on a shifted grid.
  EXPECT_NEAR(
      mean_product(w, wiener(ctx(), count, {0, 1}, {.method = method::euler, .dt = 1, .seed = 1})),
      0, 0.004);
  EXPECT_NEAR(mean_product(w, wiener(ctx(), count, {1, 2}, unit)), 0, 0.004);
  EXPECT_NEAR(mean_product(w, wiener(ctx(), count, {1, 3}, {.method = method::euler, .dt = 2})), 0,
              0.006);
  EXPECT_NEAR(mean_product(w, wiener(ctx(), count, {0.25, 1.25}, unit)), 0, 0.004);
}

TEST_P(NoiseTheory, ASaveWithinAStepLiesOnTheBrownianBridge) {
  for (const method which : noisy_methods) {
    const numbers part = wiener(ctx(), paths, {0, 1.3}, {.method = which, .dt = 1});
    EXPECT_NEAR(mean_product(part, part), 1.3, 0.02);
    EXPECT_NEAR(mean_product(part, wiener(ctx(), paths, {0, 2}, {.method = which, .dt = 1})), 1.3,
                0.02);
  }
}

// dx = a x dt + s x dW has x = exp((a - s^2 / 2) t + s W) for Ito, and exp(a t + s W) for
// Stratonovich.
TEST_P(NoiseTheory, GeometricBrownianMotionShowsTheOrders) {
  const auto order = [&](method which, double rate, double sigma, bool is_strong) {
    const auto model = linear_network(ctx(), graph(paths, {}), rate);
    return order_from(1.0 / 32, [&](double dt) {
      const solve_options options{.method = which, .dt = dt, .noise = sigma};
      const numbers x = end_of(*model, numbers(paths, 1), {0, 1}, options);
      const numbers w = wiener(ctx(), paths, {0, 1}, options);
      const double drift = rate - (which == method::euler ? sigma * sigma / 2 : 0);
      return mean_of(paths, [&](index_t i) {
        const double error = x[i] - std::exp(drift + sigma * w[i]);
        return is_strong ? std::abs(error) : error;
      });
    });
  };
  EXPECT_NEAR(order(method::euler, 0.1, 1, true), 0.5, 0.05);
  EXPECT_NEAR(order(method::heun, 0.1, 1, true), 1, 0.05);
  EXPECT_NEAR(order(method::euler, 1.5, 0.5, false), 1, 0.05);
  EXPECT_NEAR(order(method::heun, 1.5, 0.5, false), 1, 0.05);
}

// Without a pull, the system gives each step's increment and the area under it, for the Ito-Taylor
// scheme of order 1.5 (Kloeden and Platen, 10.4).
TEST_P(NoiseTheory, Sra1FollowsTheTaylorSchemeToOrderOneAndAHalf) {
  const members all(1000);
  const state<double> start(ctx(), numbers{1, 0});
  const auto order = [&](method which) {
    return order_from(1.0 / 16, [&](double h) {
      const auto free = sweep(*pulled_system(ctx(), 0), all, start, {0, 1},
                              {.method = method::sra1, .dt = h, .save_every = h});
      const auto found =
          sweep(*pulled_system(ctx(), 1), all, start, {0, 1}, {.method = which, .dt = h});
      return mean_of(all.size(), [&](index_t m) {
        double y = 1;
        for (index_t n = 1; n < std::ssize(free.times); ++n) {
          const auto before = free.saved(m, n - 1);
          const auto after = free.saved(m, n);
          const double area = after[1] - before[1] - h * before[0];
          y += after[0] - before[0] - h * sin(y) - cos(y) * area +
               h * h / 2 * sin(y) * (cos(y) + 0.5);
        }
        return std::abs(found.final_state(m)[0] - y);
      });
    });
  };
  EXPECT_NEAR(order(method::sra1), 1.5, 0.1);
  EXPECT_NEAR(order(method::heun), 1, 0.1);
}

TEST_P(NoiseTheory, Sra1GivesTheAreaUnderThePathExactly) {
  const auto ends = sweep(*pulled_system(ctx(), 0), members(paths), state<double>(ctx(), 2), {0, 1},
                          {.method = method::sra1, .dt = 0.7})
                        .final_states();
  EXPECT_NEAR(mean_of(paths, [&](index_t m) { return ends[2 * m] * ends[2 * m + 1]; }), 0.5, 0.007);
  EXPECT_NEAR(mean_of(paths, [&](index_t m) { return std::pow(ends[2 * m + 1], 2); }), 1.0 / 3,
              0.005);
}

// dx = -2 x dt + 0.6 dW has the variance 0.09 (1 - exp(-4 t)).
TEST_P(NoiseTheory, OrnsteinUhlenbeckHasItsVariance) {
  score_flow<double> model(ctx(), gaussian{{0}, {0.5}}, paths);
  for (const method which : noisy_methods) {
    for (const double t : {0.2, 2.0}) {
      const numbers x =
          end_of(model, numbers(paths), {0, t},
                 {.method = which, .dt = which == method::euler ? 0.004 : 0.04, .noise = 0.6});
      EXPECT_NEAR(mean_product(x, x) / (0.09 * (1 - std::exp(-4 * t))), 1, 0.018) << name_of(which);
    }
  }
}

// Like oscillators with noise sigma lock above K = sigma^2, with r = I1(2 K r / sigma^2) /
// I0(same).
TEST_P(NoiseTheory, AllToAllKuramotoLocksAtItsThreshold) {
  constexpr index_t nodes = 10'000;
  models::kuramoto<double> model(ctx(), complete_graph(nodes, 1.0 / nodes));
  for (const double coupling : {0.85, 1.15, 2.0}) {
    double expected = 1;
    for (int turn = 0; turn < 1000; ++turn)
      expected = std::cyl_bessel_i(1, 2 * coupling * expected) /
                 std::cyl_bessel_i(0, 2 * coupling * expected);
    model.set("coupling", coupling);
    state<double> x(ctx(), nodes);
    const auto result = observe(model, x, {0, 120},
                                {.method = method::heun, .dt = 0.05, .noise = 1, .save_every = 1},
                                {models::order_parameter(model)});
    EXPECT_NEAR(mean_of(60, [&](index_t k) { return result.observed[60 + k][0]; }), expected,
                coupling < 1 ? 0.06 : 0.02)
        << coupling;
  }
}

// Each mode of du = lap u dt + dW but the mean settles at the variance 1 / (2 lambda).
TEST_P(NoiseTheory, OnAGridIsWhiteInSpace) {
  for (const double spacing : {0.5, 0.125}) {
    const grid cells{.x = {400, spacing}, .y = {500, 3}};
    models::heat<double> still(ctx(), cells, {.diffusivity = 0});
    const numbers u =
        end_of(still, numbers(paths), {0, 2}, {.method = method::euler, .dt = 0.25, .noise = 0.3});
    EXPECT_NEAR(mean_product(u, u) * 3 * spacing / (0.09 * 2), 1, 0.013);

    models::heat<double> line(ctx(), {.x = {paths, spacing}}, {.diffusivity = 1});
    const double dt = 0.02 * spacing * spacing;
    const numbers v =
        end_of(line, numbers(paths), {0, 500 * dt}, {.method = method::heun, .dt = dt, .noise = 1});
    const double settled = mean_of(1000, [](index_t k) {
      return 1 - std::exp(-80 *
                          std::pow(std::sin(std::numbers::pi * static_cast<double>(k) / 1000), 2));
    });
    const double rise = mean_of(paths - 1, [&](index_t i) { return std::pow(v[i + 1] - v[i], 2); });
    EXPECT_NEAR(rise / (spacing / 2), settled, 0.013);
  }
}

TEST_P(NoiseTheory, LangevinSamplesHaveTheGaussiansMoments) {
  constexpr index_t count = 50'000;
  const gaussian density{{1, -2, 0.5}, {1, 0.6, -0.2, 0.6, 0.8, 0.1, -0.2, 0.1, 0.5}};
  score_flow<double> flow(ctx(), density, count);
  for (const double temperature : {1.0, 0.25}) {
    const numbers x = end_of(flow, numbers(3 * count), {0, 15}, langevin(0.025, 7, temperature));
    const auto away = [&](index_t m, int i) { return x[3 * m + i] - density.mean[i]; };
    for (int i = 0; i < 3; ++i) {
      EXPECT_NEAR(mean_of(count, [&](index_t m) { return away(m, i); }), 0, 0.018);
      for (int j = 0; j <= i; ++j) {
        EXPECT_NEAR(
            mean_of(count, [&](index_t m) { return away(m, i) * away(m, j); }) / temperature,
            density.covariance[3 * i + j], 0.025);
      }
    }
  }
}

// With K = v I, the posterior of log v is proportional to v^(-n / 2) exp(-sum y^2 / 2 v).
TEST_P(NoiseTheory, LangevinSamplesAGaussianProcessWithinItsBounds) {
  constexpr index_t count = 2000;
  models::gp<double> model(ctx(), {{0, 1, 2, 3}, {1, -2, 0.5, 1.5}},
                           models::constant() + models::noise(), count);
  model.fix("constant.variance", 1e-9);
  model.bound("noise.variance", 1.5, 8);
  state<double> theta = model.starts(0, 0);
  solve(model, theta, {0, 3}, langevin(0.01));
  const numbers all = theta.to_host();
  const auto moment = [](int power) {
    return mean_of(1000, [=](index_t k) {
      const double v = 1.5 * std::pow(8 / 1.5, (static_cast<double>(k) + 0.5) / 1000);
      return std::pow(std::log(v), power) * std::exp(-3.75 / v) / (v * v);
    });
  };
  EXPECT_NEAR(mean_of(count, [&](index_t m) { return all[count + m]; }), moment(1) / moment(0),
              0.04);
  EXPECT_EQ(numbers(all.begin(), all.begin() + count), numbers(count, std::log(1e-9)));
  EXPECT_GE(*std::min_element(all.begin() + count, all.end()), std::log(1.5));
}

}  // namespace
}  // namespace rhodes::test
