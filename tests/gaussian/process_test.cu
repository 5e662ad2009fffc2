#include "linalg/matrices.hpp"

#include <rhodes/models/covariances.hpp>
#include <rhodes/rhs/gaussian.hpp>

#include <functional>

namespace rhodes::test {

struct damped_wave {
  static constexpr const char* hyperparameters[] = {"variance", "length", "frequency", "noise"};

  template <class T>
  [[nodiscard]] RHODES_FN T covariance(auto a, auto b, auto theta) const {
    const T apart = abs(a[0] - b[0]);
    return theta[0] * exp(-apart / theta[1]) * cos(apart * theta[2]) + (a == b ? theta[3] : T(0));
  }
};

namespace {

RHODES_DEVICE_SUITE(Process);

using values = std::vector<double>;
/// Of the differences between two inputs, whether they are one observation, and theta.
using formula = std::function<double(const values&, bool, const values&)>;

gaussian_data noisy_sine(int n, int dimensions = 1) {
  gaussian_data data{random_values(index_t{n} * dimensions, 1, 4), random_values(n, 2, 0.3), 0.25};
  for (int i = 0; i < n; ++i) data.y[i] += std::sin(2 * data.inputs[index_t{i} * dimensions]);
  return data;
}

matrix covariances(const formula& k, const gaussian_data& data, const values& others,
                   const values& theta) {
  const int dimensions = data.dimensions();
  matrix all(static_cast<int>(data.y.size()), static_cast<int>(others.size()) / dimensions);
  values apart(dimensions);
  for (int e = 0; e < all.rows * all.columns; ++e) {
    const int i = e % all.rows;
    const int j = e / all.rows;
    for (int d = 0; d < dimensions; ++d)
      apart[d] = data.inputs[i * dimensions + d] - others[j * dimensions + d];
    all(i, j) = k(apart, i == j && &others == &data.inputs, theta);
  }
  return all;
}

values centred(const gaussian_data& data) {
  values y = data.y;
  for (double& each : y) each -= data.mean;
  return y;
}

double wave_formula(const values& d, bool same, const values& theta) {
  return theta[0] * std::exp(-std::abs(d[0]) / theta[1]) * std::cos(d[0] * theta[2]) +
         (same ? theta[3] : 0);
}

// The last member's likelihood against LAPACK, and its flow against central differences of that.
template <class T>
void expect_flow(gaussian_process<T>& model, const gaussian_data& data, const formula& k) {
  for (const hyperparameter& each : model.hyperparameters()) model.set(each.name, each.start);
  const state<T> theta = model.starts(3, 0.3);
  state<T> flow = theta;
  state<T> heights(model.context(), model.members());
  model(theta, flow, 0);
  model.log_likelihood(theta, heights).check();
  const index_t last = model.members() - 1;
  const values at = model.values(theta, last);
  const auto likelihood = [&](std::size_t p, double step) {
    values moved = at;
    moved[p] *= std::exp(step);
    return log_density_by_lapack(covariances(k, data, data.inputs, moved), centred(data));
  };
  const auto n = static_cast<double>(data.y.size());
  EXPECT_NEAR(heights.at(last), likelihood(0, 0), (sizeof(T) == 4 ? 1e-4 : 1e-12) * n);
  for (std::size_t p = 0; p < at.size(); ++p) {
    const hyperparameter& each = model.hyperparameters()[p];
    const double slope =
        each.low == each.high ? 0 : (likelihood(p, 1e-5) - likelihood(p, -1e-5)) / 2e-5;
    EXPECT_NEAR(flow.at(p * model.members() + last), slope,
                (sizeof(T) == 4 ? 3e-4 : 1e-6) * (n + std::abs(slope)))
        << each.name;
  }
}

TEST_P(Process, FlowsAlongTheGradientOfAUsersCovariance) {
  for (const int n : {1, 2, 19, 20, 55, 56, 103, 104, 143, 144, 207, 208, 300}) {
    if (!ctx().on_gpu() && n > 20 && n != 103) continue;
    SCOPED_TRACE(n);
    const gaussian_data data = noisy_sine(n);
    gaussian_process_rhs<damped_wave> in_double(ctx(), data, 7);
    gaussian_process_rhs<damped_wave, float> in_float(ctx(), data, 7);
    expect_flow(in_double, data, wave_formula);
    expect_flow(in_float, data, wave_formula);
    EXPECT_TRUE(n > 103 || in_double.in_registers() == ctx().on_gpu());
  }
}

TEST_P(Process, HasEachBuiltInCovariance) {
  const auto r = [](const values& d, const values& p) {
    return std::hypot(d[0] / p[1], d[1] / p[2]);
  };
  using shape = std::function<double(const values&, const values&)>;
  const std::vector<std::pair<const char*, shape>> shapes{
      {"se", [&](auto& d, auto& p) { return std::exp(-r(d, p) * r(d, p) / 2); }},
      {"matern12", [&](auto& d, auto& p) { return std::exp(-r(d, p)); }},
      {"matern32",
       [&](auto& d, auto& p) {
         return (1 + std::sqrt(3) * r(d, p)) * std::exp(-std::sqrt(3) * r(d, p));
       }},
      {"matern52",
       [&](auto& d, auto& p) {
         const double s = std::sqrt(5) * r(d, p);
         return (1 + s + s * s / 3) * std::exp(-s);
       }},
      {"rq", [&](auto& d, auto& p) { return std::pow(1 + r(d, p) * r(d, p) / (2 * p[3]), -p[3]); }},
      {"periodic",
       [&](auto& d, auto& p) {
         return std::exp(
             -2 * std::pow(r({std::sin(M_PI * d[0] / p[3]), std::sin(M_PI * d[1] / p[4])}, p), 2));
       }},
      {"constant", [](auto&, auto&) { return 1; }}};
  gaussian_data data = noisy_sine(30, 2);
  data.inputs[2] = data.inputs[0];  // The same place twice, where a distance has no derivative.
  data.inputs[3] = data.inputs[1];
  for (const auto& [name, correlation] : shapes) {
    SCOPED_TRACE(name);
    models::gp<double> model(ctx(), data, models::covariance::parse(name) + models::noise(), 3);
    expect_flow(model, data, [&k = correlation](const values& d, bool same, const values& p) {
      return p[0] * k(d, p) + (same ? p.back() : 0);
    });
  }
}

TEST_P(Process, MultipliesSumsOut) {
  for (const int n : {25, 220}) {
    const gaussian_data data = noisy_sine(n);
    models::gp<double> model(ctx(), data,
                             models::covariance::parse("(SE + constant) * matern12 + noise"), 2);
    EXPECT_EQ(model.layout().fields,
              (std::vector<std::string>{"se.variance", "se.length", "constant.variance",
                                        "matern12.variance", "matern12.length", "noise.variance"}));
    expect_flow(model, data, [](const values& d, bool same, const values& p) {
      return (p[0] * std::exp(-d[0] * d[0] / (2 * p[1] * p[1])) + p[2]) * p[3] *
                 std::exp(-std::abs(d[0]) / p[4]) +
             (same ? p[5] : 0);
    });
  }
}

TEST_P(Process, AddsThePriorAndStopsAtBounds) {
  gaussian_process_rhs<damped_wave> model(ctx(), noisy_sine(10));
  const state<double> theta = model.starts();
  state<double> flow = theta;
  model(theta, flow, 0);
  values expected = flow.to_host();
  ASSERT_LT(expected[3], 0);
  model.set_prior("length", log_normal{std::exp(3), std::exp(2)});
  model.bound("noise", 1, 2);
  model.bound("variance", expected[0] < 0 ? 0.5 : 1, expected[0] < 0 ? 1 : 2);
  expected[1] += 3.0 / 4;
  expected[3] = 0;
  model(theta, flow, 0);
  EXPECT_LT(largest_difference(flow.to_host(), expected), 1e-14);
}

TEST_P(Process, ReportsAMemberThatFailsAndKeepsTheRest) {
  for (const int n : {12, 80, 220}) {
    gaussian_process_rhs<damped_wave> model(ctx(), noisy_sine(n), 4);
    model.bound("noise", 1e-30, 1);
    model.bound("length", 1, 1e30);
    model.bound("frequency", 1e-30, 1);
    const state<double> theta(ctx(), {0, 0, NAN, 0, 0, 60, 0, 0, 0, -60, 0, 0, 0, -60, 0, 0});
    state<double> heights(ctx(), 4);
    state<double> flow = theta;
    EXPECT_EQ(model.log_likelihood(theta, heights).failures(),
              (std::vector<linalg::failed_member>{{1, linalg::status::indefinite},
                                                  {2, linalg::status::not_finite}}));
    model(theta, flow, 0);
    EXPECT_EQ(heights.at(0), heights.at(3));
    EXPECT_EQ(flow.at(0), flow.at(3));
    EXPECT_TRUE(std::isnan(flow.at(1)) && std::isnan(heights.at(1)));
  }
}

TEST_P(Process, PredictsThePosterior) {
  for (const int n : {15, 300}) {
    const gaussian_data data = noisy_sine(n);
    const values theta{2, 0.7, 3, 0.1};
    const values places{-1, data.inputs[3], 2.5};
    gaussian_process_rhs<damped_wave> model(ctx(), data);
    const prediction found = model.predict(theta, places);
    const matrix across = covariances(wave_formula, data, places, theta);
    const matrix weights =
        lapack<double>::solve(covariances(wave_formula, data, data.inputs, theta), across);
    for (int j = 0; j < 3; ++j) {
      double mean = data.mean;
      double variance = theta[0];
      for (int i = 0; i < n; ++i) {
        mean += weights(i, j) * (data.y[i] - data.mean);
        variance -= weights(i, j) * across(i, j);
      }
      EXPECT_NEAR(found.mean[j], mean, 1e-11);
      EXPECT_NEAR(found.variance[j], variance, 1e-11);
      EXPECT_NEAR(found.observed_variance[j], variance + theta[3], 1e-11);
    }
  }
}

// With noise alone, v' = (sum y^2 / v - n) / 2 in log v, so v - v* falls as exp(-n t / 2).
TEST_P(Process, IsARightHandSideThatSolveFollows) {
  const gaussian_data data{{0, 1, 2, 3}, {1, -1, 3, -3}};
  models::gp<double> model(ctx(), data, models::noise(), 50);
  model.set("noise.variance", 0.25);
  for (const solve_options& options :
       {solve_options{.rtol = 1e-10}, {.method = method::rk4, .dt = 2e-4}}) {
    state<double> theta = model.starts(1, 0.3);
    const double before = model.values(theta, 49)[0];
    solve(model, theta, {0, 0.5}, options);
    EXPECT_NEAR(model.values(theta, 49)[0], 5 + (before - 5) * std::exp(-1), 1e-7);
  }
}

TEST_P(Process, NeedsNoMatricesInMemoryOnTheChip) {
  const index_t members = ctx().on_gpu() ? 5000 : 2;
  gaussian_process_rhs<damped_wave> model(ctx(), noisy_sine(100), members);
  const state<double> theta = model.starts();
  state<double> flow = theta;
  model(theta, flow, 0);
  EXPECT_LT(ctx().memory().peak, 500'000);
}

TEST_P(Process, GoesThroughMemoryInChunks) {
  const context tight({.device = GetParam(), .memory_limit = 8 << 20});
  const gaussian_data data = noisy_sine(210);
  gaussian_process_rhs<damped_wave> model(tight, data, 15);
  expect_flow(model, data, wave_formula);
}

TEST_P(Process, RefusesBadDataAndSettings) {
  using model = gaussian_process_rhs<damped_wave>;
  EXPECT_REFUSED("needs an observation", model(ctx(), {}));
  EXPECT_REFUSED("3 inputs", model(ctx(), {{1, 2, 3}, {1, 2}}));
  EXPECT_REFUSED("finite", model(ctx(), {{1, 2}, {1, NAN}}));
  EXPECT_REFUSED("members", model(ctx(), noisy_sine(3), 0));
  model made(ctx(), noisy_sine(3));
  EXPECT_REFUSED("there are variance, length", made.set("width", 1));
  EXPECT_REFUSED("positive", made.set("noise", 0));
  EXPECT_REFUSED("above its upper bound", made.bound("noise", 2, 1));
  EXPECT_REFUSED("outside its bounds", made.set("noise", 1e20));
  EXPECT_REFUSED("above 1", made.set_prior("noise", log_normal{1, 1}));
  EXPECT_REFUSED("2 values for 4", made.predict(values{1, 1}, values{0}));
}

TEST(Covariances, RefuseTextThatIsNotASumOfProducts) {
  using models::covariance;
  EXPECT_REFUSED("no covariance 'sea'", covariance::parse("sea"));
  EXPECT_REFUSED("a name at its end", covariance::parse("se +"));
  EXPECT_REFUSED("+ or * at 'noise'", covariance::parse("se noise"));
  EXPECT_REFUSED("closing", covariance::parse("(se"));
  EXPECT_REFUSED("16 deep", covariance::parse(std::string(100'000, '(')));
  EXPECT_REFUSED("32 factors", covariance::parse("(se+rq)*(se+rq)*(se+rq)*(se+rq)"));
}

}  // namespace
}  // namespace rhodes::test
