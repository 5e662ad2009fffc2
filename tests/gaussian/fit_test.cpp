#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

#include <rhodes/integrators/fit.hpp>
#include <rhodes/io/read_table.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/rhs/gaussian/score_flow.hpp>

#include <map>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Fit);

gaussian_data sine(int n, double noise) {
  gaussian_data data{random_values(n, 1, 6), {}};
  for (int i = 0; i < n; ++i)
    data.y.push_back(std::sin(data.inputs[i]) + noise * random_sequence{}.normal(i));
  return data;
}

// For K = c 11' + v I, the maximum has v at the sample variance, and c = mean^2 - v / n.
TEST_P(Fit, ReachesAClosedForm) {
  models::gp<double> model(ctx(), {{0, 1, 2, 3}, {1, 2, 4, 5}},
                           models::constant() + models::noise(), 300);
  state<double> theta = model.starts(1, 1);
  const fit_result result = fit(model, theta, {.tolerance = 1e-9});
  for (index_t m = 0; m < model.members(); ++m) {
    EXPECT_EQ(result.members[m].status, fit_status::converged);
    EXPECT_LT(largest_difference(model.values(theta, m), std::vector{9 - 10.0 / 12, 10.0 / 3}),
              1e-6);
  }
}

TEST_P(Fit, EndsWhereTheFlowRestsInEitherPrecision) {
  const gaussian_data data = sine(40, 0.2);
  const auto covariance = models::squared_exponential() + models::noise();
  models::gp<double> model(ctx(), data, covariance, 16);
  state<double> theta = model.starts();
  const fit_result result = fit(model, theta);
  state<double> followed = model.starts(0, 0);
  solve(model, followed, {0, 40}, {.rtol = 1e-8});
  EXPECT_LT(largest_difference(model.values(theta, result.best), model.values(followed, 0)), 1e-3);
  EXPECT_LT(result.members[result.best].steps, 60);

  models::gp<float> coarse(ctx(), data, covariance, 16);
  const fit_result in_float = fit(coarse, coarse.starts());
  EXPECT_NEAR(in_float.members[in_float.best].height, result.members[result.best].height, 1e-2);
}

TEST_P(Fit, DoesNotDependOnTheUnitsOfY) {
  const auto height_in = [&](double unit) {
    gaussian_data data = sine(20, 0.1);
    for (double& y : data.y) y *= unit;
    models::gp<double> model(
        ctx(), data, models::covariance::parse("(se + rq) * (constant + periodic) + noise"));
    return fit(model, model.starts(), {.max_steps = 5}).members[0].height + 20 * std::log(unit);
  };
  EXPECT_NEAR(height_in(1e-7), height_in(1), 1e-6);
}

template <class T = double>
std::vector<double> best_of(const context& ctx, const gaussian_data& data, const char* covariance) {
  models::gp<T> model(ctx, data, models::covariance::parse(covariance), 32);
  state<T> theta = model.starts();
  return model.values(theta, fit(model, theta).best);
}

TEST_P(Fit, FindsALengthFarBelowTheSpanOfTheData) {
  gaussian_data data = sine(40, 0.05);
  for (int i = 0; i < 20; ++i) data.inputs[i] += 1e7;
  const std::vector<double> best = best_of(ctx(), data, "se + noise");
  EXPECT_NEAR(best[1], 2, 1);
  EXPECT_LT(best[2], 0.01);
  EXPECT_REFUSED("float cannot resolve input 1", best_of<float>(ctx(), data, "se + noise"));
}

TEST_P(Fit, FindsAWeekAmongUnixTimesAndNotItsAlias) {
  gaussian_data data;
  for (int day = 0; day < 50; ++day) {
    data.inputs.push_back(1.7e12 + 86'400.0 * day);
    data.y.push_back(std::sin(2 * M_PI * day / 7) + 0.1 * random_sequence{}.normal(day));
  }
  EXPECT_NEAR(best_of(ctx(), data, "periodic + noise")[2] / 86'400, 7, 0.05);
  EXPECT_NEAR(best_of<float>(ctx(), data, "periodic + noise")[2] / 86'400, 7, 0.05);
  models::gp<float> model(ctx(), data, models::squared_exponential() + models::noise());
  EXPECT_NEAR(model.predict(std::vector{1.0, 86'400.0, 1e-4}, std::vector{data.inputs[9]}).mean[0],
              data.y[9], 1e-2);
}

TEST_P(Fit, KeepsWithinBounds) {
  models::gp<double> model(ctx(), sine(30, 0.01), models::matern52() + models::noise(), 8);
  model.bound("noise.variance", 0.1, 1);
  model.fix("matern52.length", 2);
  state<double> theta = model.starts();
  for (const fitted_member& each : fit(model, theta).members)
    EXPECT_EQ(each.status, fit_status::converged);
  EXPECT_EQ(model.values(theta, 5)[1], 2);
  EXPECT_EQ(model.values(theta, 5)[2], 0.1);
}

// Without noise, the likelihood rises with the length until K is indefinite.
TEST_P(Fit, RejectsAnIndefiniteTrialAndKeepsTheMember) {
  models::gp<double> model(ctx(), sine(20, 0), models::squared_exponential(), 2);
  state<double> theta(ctx(), {0, 0, std::log(0.05), std::log(50.0)});
  state<double> before(ctx(), 2);
  static_cast<void>(model.log_likelihood(theta, before));
  const fit_result result = fit(model, theta);
  EXPECT_EQ(result.members[0].status, fit_status::stalled);
  EXPECT_GT(result.members[0].rejections, 0);
  EXPECT_GT(result.members[0].height, before.at(0) + 10);
  EXPECT_EQ(result.members[1].status, fit_status::bad_start);
  EXPECT_EQ(theta.at(3), std::log(50.0));
  EXPECT_TRUE(
      throws<solve_error>("at any start", [&] { fit(model, state<double>(ctx(), {0, 0, 4, 4})); }));
}

TEST_P(Fit, SaysWhatItCannotDo) {
  models::gp<double> model(ctx(), sine(20, 0.1), models::matern32() + models::noise());
  EXPECT_EQ(fit(model, model.starts(), {.max_steps = 1}).members[0].status,
            fit_status::too_many_steps);
  score_flow<double> other(ctx(), gaussian{{0}, {1}});
  EXPECT_REFUSED("use solve", fit(other, state<double>(ctx(), 1)));
}

gaussian_data monthly_means(const data_table& weeks) {
  std::map<int, std::pair<double, int>> months;
  for (index_t row = 0; row < weeks.rows(); ++row) {
    auto& [sum, count] = months[static_cast<int>(weeks.values[2 * row]) / 100];
    sum += weeks.values[2 * row + 1];
    ++count;
  }
  gaussian_data data;
  for (const auto& [month, readings] : months) {
    const int year = month / 100;
    data.inputs.push_back(year + (month % 100 - 1) / 12.0);
    data.y.push_back(readings.first / readings.second);
    data.mean += data.y.back() / static_cast<double>(months.size());
  }
  return data;
}

// Rasmussen and Williams's values, as in scikit-learn's example.
template <class T>
void set_published(gaussian_process<T>& model) {
  const std::map<std::string, double> published{
      {"se.variance", 66 * 66}, {"se.length", 67},         {"se-2.variance", 2.4 * 2.4},
      {"se-2.length", 90},      {"periodic.length", 1.3},  {"rq.variance", 0.66 * 0.66},
      {"rq.length", 1.2},       {"rq.alpha", 0.78},        {"se-3.variance", 0.18 * 0.18},
      {"se-3.length", 0.134},   {"noise.variance", 0.0361}};
  for (const auto& [name, value] : published) model.set(name, value);
  model.fix("periodic.period", 1);
}

TEST_P(Fit, MatchesAndImprovesOnMaunaLoa) {
  const auto path = public_data("series/co2_weekly.csv");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is absent";
  const gaussian_data data = monthly_means(read_table(path, {.dates = date_form::numbers}));
  ASSERT_EQ(data.y.size(), 521);
  const auto covariance = models::covariance::parse("se + se * periodic + rq + se + noise");
  models::gp<double> model(ctx(), data, covariance);
  set_published(model);
  state<double> theta = model.starts();
  state<double> height(ctx(), 1);
  model.log_likelihood(theta, height).check();
  EXPECT_NEAR(height.at(0), -117.022637, 1e-5);
  const fitted_member fitted = fit(model, theta).members[0];
  EXPECT_GE(fitted.height, -115.06);
  RecordProperty(
      "fitted", detail::text(fitted.height, ", ", name_of(fitted.status), " after ", fitted.steps));

  models::gp<float> coarse(ctx(), data, covariance);
  set_published(coarse);
  state<float> unknown(ctx(), 1);
  EXPECT_EQ(coarse.log_likelihood(coarse.starts(), unknown).failures().size(), 1);
  EXPECT_TRUE(std::isnan(unknown.at(0)));
}

}  // namespace
}  // namespace rhodes::test
