#include "linalg/matrices.hpp"

#include <rhodes/rhs/gaussian/score_flow.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Score);

double log_mixture(const std::vector<gaussian>& parts, const std::vector<double>& x) {
  const auto n = static_cast<int>(x.size());
  long double sum = 0;
  for (const gaussian& part : parts) {
    std::vector<double> away = x;
    for (int i = 0; i < n; ++i) away[i] -= part.mean[i];
    matrix k(n, n, part.covariance);
    if (part.covariance.size() < k.values.size()) {
      k = identity(n);
      for (int i = 0; i < n; ++i) k(i, i) = part.covariance[i % part.covariance.size()];
    }
    sum += part.weight * std::exp(static_cast<long double>(log_density_by_lapack(k, away)));
  }
  return static_cast<double>(std::log(sum));
}

void expect_gradient(const context& ctx, const std::vector<gaussian>& parts, index_t members) {
  const index_t n = std::ssize(parts[0].mean);
  score_flow<double> model(ctx, parts, members);
  const std::vector<double> all = random_values(members * n, 9);
  state<double> flow(ctx, model.size());
  model(state<double>(ctx, all), flow, 0);
  for (const index_t i : {index_t{0}, n - 1}) {
    const auto moved = [&](double step) {
      std::vector<double> x(all.end() - n, all.end());
      x[i] += step;
      return log_mixture(parts, x);
    };
    EXPECT_NEAR(flow.at((members - 1) * n + i), (moved(1e-5) - moved(-1e-5)) / 2e-5, 1e-6);
  }
}

TEST_P(Score, IsTheGradientOfTheLogDensity) {
  for (const int n : {1, 2, 8, 9, 40, 220}) {
    for (const int count : {1, 3}) {
      SCOPED_TRACE(detail::text(count, " parts in ", n, " dimensions"));
      std::vector<gaussian> dense;
      std::vector<gaussian> diagonal;
      for (int p = 0; p < count; ++p) {
        dense.push_back(
            {random_values(n, p, 1.0 / n), conditioned(n, 1.5, true, p).values, 1.0 + p});
        diagonal.push_back({dense.back().mean, random_values(p == 0 ? n : 1, p), 1.0 + p});
        for (double& variance : diagonal.back().covariance) variance = 1 + variance / n;
      }
      expect_gradient(ctx(), dense, 1);
      expect_gradient(ctx(), dense, 300);
      expect_gradient(ctx(), diagonal, 300);
    }
  }
}

// The eigenvectors of [[2, 1], [1, 2]] decay at the rates 1/3 and 1.
TEST_P(Score, DecaysTowardsTheMean) {
  score_flow<double> model(ctx(), gaussian{{1, -1}, {2, 1, 1, 2}}, 2);
  for (const solve_options& options :
       {solve_options{.rtol = 1e-10}, {.method = method::rk4, .dt = 0.01}}) {
    state<double> x(ctx(), {2, 0, 2, -2});
    solve(model, x, {0, 3}, options);
    const double slow = std::exp(-1);
    const double fast = std::exp(-3);
    EXPECT_LT(largest_difference(x.to_host(), std::vector{1 + slow, slow - 1, 1 + fast, -1 - fast}),
              1e-8);
  }
}

TEST_P(Score, OfAWideMixtureIsTheSameInAReplayedSolve) {
  constexpr int n = 30;
  const std::vector<gaussian> parts{{random_values(n, 1), conditioned(n, 3, true, 1).values},
                                    {random_values(n, 2), conditioned(n, 3, true, 2).values}};
  score_flow<double> model(ctx(), parts, 20);
  state<double> replayed(ctx(), random_values(model.size(), 3));
  state<double> plain = replayed;
  solve(model, replayed, {0, 2}, {.method = method::rk4, .dt = 0.01});
  solve(model, plain, {0, 2}, {.method = method::rk4, .dt = 0.01, .path = path::odeint});
  EXPECT_LT(largest_difference(replayed.to_host(), plain.to_host()), 1e-12);
}

TEST_P(Score, FarFromEveryPartFollowsTheNearest) {
  score_flow<float> model(ctx(), {gaussian{{-1}, {0.01}}, gaussian{{1}, {0.01}}});
  state<float> flow(ctx(), 1);
  model(state<float>(ctx(), {1001.0F}), flow, 0);
  EXPECT_NEAR(flow.at(0), -1e5, 0.1);
}

TEST_P(Score, NamesThePartAtFault) {
  const gaussian good{{0, 0}, {1}};
  EXPECT_REFUSED("part 1", score_flow<double>(ctx(), {good, gaussian{{0, 0}, {1, 1, 1, 1}}}));
  EXPECT_REFUSED("part 1", score_flow<double>(ctx(), {good, gaussian{{0}, {1}}}));
  EXPECT_REFUSED("weight", score_flow<double>(ctx(), {good, gaussian{{0, 0}, {1}, 0}}));
  EXPECT_REFUSED("must be positive", score_flow<double>(ctx(), gaussian{{0, 0}, {1, -1}}));
}

}  // namespace
}  // namespace rhodes::test
