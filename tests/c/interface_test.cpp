#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

#include <rhodes.h>
#include <rhodes/core/device/buffer.hpp>

#include <array>
#include <memory>
#include <numbers>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(FromC);

using options = std::vector<const char*>;

// On the GPU it shares the stream of `ctx`, as a caller's own would be.
auto context_beside(const context& ctx) {
  rhodes_context* made = nullptr;
  EXPECT_EQ(ctx.on_gpu() ? rhodes_context_on_stream(ctx.stream(), &made)
                         : rhodes_context_create(RHODES_CPU, &made),
            RHODES_OK);
  return std::shared_ptr<rhodes_context>(made, rhodes_context_destroy);
}

::testing::AssertionResult fails(rhodes_status found, rhodes_status expected, const char* words) {
  if (found == expected && std::string_view(rhodes_message()).find(words) != std::string::npos)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << found << ": " << rhodes_message();
}

TEST_P(FromC, WorksOnBatchesInBothOrders) {
  const auto own = context_beside(ctx());
  for (const int order : {RHODES_ROW_MAJOR, RHODES_COLUMN_MAJOR}) {
    const auto matrix = [order](double a, double above, double below, double d) {
      return order == RHODES_ROW_MAJOR ? std::vector{a, above, below, d}
                                       : std::vector{a, below, above, d};
    };
    const state<double> k(ctx(), matrix(4, 9, 2, 10));
    const state<double> y(ctx(), {3.0, 5.0});
    const state<double> mean(ctx(), {1.0, 1.0});
    state<double> out(ctx(), 4);
    ASSERT_EQ(rhodes_cholesky(own.get(), RHODES_DOUBLE, order, 1, 2, k.data(), out.data(), nullptr),
              RHODES_OK);
    EXPECT_LT(largest_difference(out.to_host(), matrix(2, 0, 1, 3)), 1e-15);
    ASSERT_EQ(rhodes_inverse(own.get(), RHODES_DOUBLE, order, 1, 2, k.data(), out.data(), nullptr),
              RHODES_OK);
    EXPECT_LT(largest_difference(out.to_host(), matrix(10. / 22, -9. / 22, -2. / 22, 4. / 22)),
              1e-15);
    ASSERT_EQ(rhodes_log_density(own.get(), RHODES_DOUBLE, order, 1, 2, k.data(), y.data(),
                                 mean.data(), out.data(), nullptr),
              RHODES_OK);
    EXPECT_NEAR(out.at(0), -1 - std::log(12 * std::numbers::pi), 1e-14);
  }
}

TEST_P(FromC, ReportsEachMember) {
  const auto own = context_beside(ctx());
  const state<float> k(ctx(), {4.0F, -1.0F});
  state<float> l(ctx(), 2);
  const detail::buffer<int> statuses(ctx(), 2);
  const auto factor = [&](int* told) {
    return rhodes_cholesky(own.get(), RHODES_FLOAT, RHODES_ROW_MAJOR, 2, 1, k.data(), l.data(),
                           told);
  };
  ASSERT_EQ(factor(statuses.data()), RHODES_OK);
  EXPECT_EQ(ctx().to_host(statuses.values()),
            (std::vector<int>{RHODES_MEMBER_OK, RHODES_MEMBER_INDEFINITE}));
  EXPECT_TRUE(fails(factor(nullptr), RHODES_MEMBER_FAILED, "not positive definite"));
  EXPECT_EQ(l.at(0), 2);
}

TEST_P(FromC, SolvesATextOnAGraphOfArrays) {
  rhodes_model* model = nullptr;
  const std::array<int32_t, 2> ends{0, 1};
  const double weight = 3;
  // The model outlives its context.
  ASSERT_EQ(rhodes_network_create(context_beside(ctx()).get(), RHODES_DOUBLE,
                                  "kind = 'network'\nnode_parameters.a = 0\ninitial.x = '1 - "
                                  "node'\nedges.s = 'weight * x_j'\nequations.x = 's + a'",
                                  2, 1, ends.data(), &ends[1], &weight, nullptr, &model),
            RHODES_OK)
      << rhodes_message();
  const std::array a{0.0, 1.0};
  const std::array times{0.5, 1.0};
  std::vector<double> x(rhodes_model_size(model));
  state<double> saves(ctx(), 4);
  rhodes_result result{};
  ASSERT_EQ(rhodes_model_set(model, "a", a.data(), 2), RHODES_OK);
  ASSERT_EQ(rhodes_model_start(model, x.data()), RHODES_OK);
  ASSERT_EQ(rhodes_solve(model, x.data(), 0, 2, options{"method = rk4", "dt=0.25", nullptr}.data(),
                         2, times.data(), saves.data(), &result),
            RHODES_OK);
  EXPECT_LT(largest_difference(x, std::vector{1, 8}), 1e-14);
  EXPECT_LT(largest_difference(saves.to_host(), std::vector{1, 2, 1, 4}), 1e-14);
  EXPECT_EQ(result.steps, 8);
  EXPECT_EQ(result.saves, 2);
  EXPECT_EQ(result.ending, RHODES_ENDING_REACHED);
  const options one_step{"max_steps=1", "dt=0.01", nullptr};
  EXPECT_EQ(rhodes_solve(model, x.data(), 0, 2, one_step.data(), 0, nullptr, nullptr, &result),
            RHODES_SOLVE_FAILED);
  EXPECT_EQ(result.ending, RHODES_ENDING_TOO_MANY_STEPS);
  rhodes_model_destroy(model);
}

auto model_of(const context& ctx, const char* text, options settings = {}) {
  rhodes_model* made = nullptr;
  settings.push_back(nullptr);
  EXPECT_EQ(
      rhodes_model_create(context_beside(ctx).get(), RHODES_DOUBLE, text, settings.data(), &made),
      RHODES_OK)
      << rhodes_message();
  return std::shared_ptr<rhodes_model>(made, rhodes_model_destroy);
}

TEST_P(FromC, SweepsNumbersAndRows) {
  const auto model = model_of(ctx(),
                              "kind = 'network'\nparameters.a = 0\nnode_parameters.b = 0\n"
                              "edges.s = '0 * x_j'\nequations.x = 's + a + b'",
                              {"graph=complete:n=2"});
  const std::array a{10.0, 20.0};
  const std::array b{1.0, 2.0, 3.0, 4.0};
  const std::array axes{rhodes_axis{"a", a.data(), 2, 1}, rhodes_axis{"b", b.data(), 2, 2}};
  state<double> x(ctx(), 8, 100);
  const double half = 0.5;
  std::vector<double> saves(8);
  std::array<rhodes_result, 4> results{};
  const auto sweep = [&](int64_t members) {
    return rhodes_sweep(model.get(), members, x.data(), 0, 1, 2, axes.data(),
                        options{"method=rk4", "dt=0.25", nullptr}.data(), 1, &half, saves.data(),
                        results.data());
  };
  EXPECT_TRUE(fails(sweep(3), RHODES_BAD_INPUT, "make 4 members, not 3"));
  ASSERT_EQ(sweep(4), RHODES_OK) << rhodes_message();
  const std::vector<double> rates{11, 12, 13, 14, 21, 22, 23, 24};
  for (int k = 0; k < 8; ++k) {
    EXPECT_NEAR(x.at(k), 100 + rates[k], 1e-12);
    EXPECT_NEAR(saves[k], 100 + rates[k] / 2, 1e-12);
  }
  EXPECT_EQ(results[3].steps, 4);
  EXPECT_EQ(results[3].saves, 1);
}

TEST_P(FromC, AMemberOfASweepFailsAlone) {
  const auto model = model_of(ctx(), "equations.y = 'y^2'");
  std::array x{0.25, 1.0};
  std::array<double, 2> saves{};
  std::array<rhodes_result, 2> results{};
  const double end = 2;
  EXPECT_TRUE(fails(rhodes_sweep(model.get(), 2, x.data(), 0, end, 0, nullptr, nullptr, 1, &end,
                                 saves.data(), results.data()),
                    RHODES_MEMBER_FAILED, "1 of 2 members failed; the first is member 1"));
  EXPECT_NEAR(saves[0], 0.5, 1e-5);
  EXPECT_TRUE(std::isnan(saves[1]));
  EXPECT_EQ(results[0].ending, RHODES_ENDING_REACHED);
  EXPECT_NEAR(results[1].time, 1, 1e-4);
}

TEST_P(FromC, RepeatsDrawWhatHasNotBeenSet) {
  const auto model = model_of(ctx(), "parameters.a = 'uniform:1,2'\nequations.y = 'a'");
  const auto ends = [&] {
    std::array<double, 2> x{};
    EXPECT_EQ(rhodes_sweep(model.get(), 2, x.data(), 0, 1, 0, nullptr,
                           options{"repeats=2", nullptr}.data(), 0, nullptr, nullptr, nullptr),
              RHODES_OK);
    return x;
  };
  EXPECT_NE(ends()[0], ends()[1]);
  const double a = 5;
  ASSERT_EQ(rhodes_model_set(model.get(), "a", &a, 1), RHODES_OK);
  EXPECT_NEAR(ends()[1], 5, 1e-12);
}

// x' = -x(t - 1), from a past of 2.
TEST_P(FromC, ResumesACheckpointIntoItsResult) {
  const scratch_folder folder;
  const auto model = model_of(ctx(), "kind = 'network'\nedges.s = 'x_j'\nequations.x = '-s'",
                              {"graph=complete:n=2", "delays=1"});
  const std::string kept = "checkpoint=" + folder / "c";
  const std::string out = "out=" + folder / "x.csv";
  const std::string resume = "resume=" + folder / "c";
  std::array x{0.0, 0.0};
  const auto solve = [&](double t0, double t1, const std::string& more) {
    const options all{"method=heun", "dt=0.25", "past=2", kept.c_str(), more.c_str(), nullptr};
    return rhodes_solve(model.get(), x.data(), t0, t1, all.data(), 0, nullptr, nullptr, nullptr);
  };
  ASSERT_EQ(solve(0, 0.5, out), RHODES_OK) << rhodes_message();
  ASSERT_EQ(solve(0.5, 0.75, resume), RHODES_OK) << rhodes_message();
  EXPECT_EQ(folder.read("x.csv"), "t,x[0],x[1]\n0,0,0\n0.5,-1,-1\n0.75,-1.5,-1.5\n");
  EXPECT_TRUE(fails(solve(0, 1, "delays=2"), RHODES_BAD_INPUT, "it is the model's"));
}

TEST_P(FromC, CallsBack) {
  const auto grow = [](double t, const void* x, void* dxdt, void* stream, void* user) {
    const context& home = *static_cast<const context*>(user);
    detail::copy_bytes(home, x, dxdt, sizeof(double));
    return t > 2 || stream != (home.on_gpu() ? home.stream() : nullptr) ? 7 : 0;
  };
  context home = ctx();
  rhodes_model* model = nullptr;
  ASSERT_EQ(
      rhodes_callback_create(context_beside(home).get(), RHODES_DOUBLE, 1, grow, &home, &model),
      RHODES_OK);
  double x = 1;
  ASSERT_EQ(rhodes_solve(model, &x, 0, 1, nullptr, 0, nullptr, nullptr, nullptr), RHODES_OK)
      << rhodes_message();
  EXPECT_NEAR(x, std::numbers::e, 1e-5);
  EXPECT_TRUE(fails(rhodes_solve(model, &x, 0, 3, nullptr, 0, nullptr, nullptr, nullptr),
                    RHODES_CALLBACK_FAILED, "returned 7"));
  EXPECT_NEAR(x, std::numbers::e, 1e-5);
  rhodes_model_destroy(model);
}

TEST_P(FromC, ReturnsStatusesAndMessages) {
  const auto own = context_beside(ctx());
  rhodes_model* model = nullptr;
  const auto create = [&](const char* text, const char* option = nullptr,
                          int precision = RHODES_DOUBLE) {
    return rhodes_model_create(own.get(), precision, text, options{option, nullptr}.data(), &model);
  };
  EXPECT_TRUE(fails(create(nullptr), RHODES_BAD_INPUT, "NULL"));
  EXPECT_TRUE(fails(create("equations.y = 'z'"), RHODES_BAD_INPUT, "line 1"));
  EXPECT_TRUE(fails(create("heat", "gird=4"), RHODES_BAD_INPUT, "nearest is 'grid'"));
  EXPECT_TRUE(fails(create("lorenz", "spacing=2"), RHODES_BAD_INPUT, "spacing does not apply"));
  EXPECT_TRUE(fails(create("lorenz", nullptr, 2), RHODES_BAD_INPUT, "precision"));
  EXPECT_TRUE(fails(rhodes_inverse(own.get(), RHODES_DOUBLE, 0, 1, 2, nullptr, nullptr, nullptr),
                    RHODES_BAD_INPUT, "NULL"));
  EXPECT_EQ(model, nullptr);

  ASSERT_EQ(create("equations.y = 'y^2'"), RHODES_OK);
  double y = 1;
  rhodes_result result{};
  EXPECT_TRUE(fails(rhodes_solve(model, &y, 0, 2, nullptr, 0, nullptr, nullptr, &result),
                    RHODES_SOLVE_FAILED, "last good state"));
  EXPECT_NEAR(result.time, 1, 1e-4);
  EXPECT_GT(y, 1e6);
  rhodes_model_destroy(model);
}

}  // namespace
}  // namespace rhodes::test
