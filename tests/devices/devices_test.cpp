// What the host decides on GPUs that the tests do not have.
#include "stand_in.hpp"
#include "support/checks.hpp"

#include <rhodes/integrators/solve.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>

#include <gtest/gtest.h>

namespace rhodes::test {
namespace {

using detail::buffer;

// From NVIDIA's tables of compute capabilities and its data sheets.
gpu t4() { return {"T4", 75, 40, 1024, 64, 32, 15}; }
gpu rtx4090() { return {"RTX4090", 89, 128, 1536, 99, 64, 24}; }
gpu a100() { return {"A100", 80, 108, 2048, 163, 2, 40}; }

class Device : public ::testing::TestWithParam<gpu (*)()> {
  void SetUp() override { machine() = {.gpu = GetParam()()}; }
  void TearDown() override { EXPECT_TRUE(machine().blocks.empty()); }
};
INSTANTIATE_TEST_SUITE_P(, Device, ::testing::Values(t4, rtx4090, a100),
                         [](const auto& each) { return each.param().name; });

index_t chunks_of_sweep(const context& ctx) {
  models::lorenz<double> model(ctx);
  const buffer<double> start(ctx, std::vector{1.0, 1.0, 1.0});
  const members all = members::grid({sweep_axis::evenly("rho", 0, 28, 200'000)});
  const auto result = sweep(model, all, start.values(), {0, 1});
  EXPECT_EQ(result.size(), all.size());
  return result.chunks;
}

template <real T>
solve_result<T> solve_cube(const context& ctx, index_t side, double end) {
  models::heat<T> model(ctx, grid{{side}, {side}, {side}});
  const buffer<T> x(ctx, model.size());
  return solve(model, x.values(), {0, end}, {.method = method::rk4, .dt = 0.125});
}

TEST_P(Device, ACubeMarchesInTheSharedMemoryThatThereIs) {
  const context ctx(device::gpu);
  EXPECT_EQ(solve_cube<double>(ctx, 64, 1).path, path::resident);
  EXPECT_EQ(solve_cube<float>(ctx, 64, 1).path, path::resident);
  EXPECT_EQ(solve_cube<float>(ctx, 408, 0.125).path, path::resident);
  EXPECT_GT(machine().max_shared_bytes, std::size_t{48} << 10);
}

TEST_P(Device, SlowDoublesGetShorterRuns) {
  const context ctx(device::gpu);
  const auto longest_run = [&ctx]<real T>(T /*precision*/) {
    const models::heat<T> model(ctx, grid{{4096}, {4096}});
    const auto& resident = detail::kernels_of(model);
    return resident.plan_resident(*detail::method_spec(method::rk4, {}).runge_kutta, false, {1})
        .longest_run;
  };
  const double ratio = 1.0 * longest_run(1.0F) / longest_run(1.0);
  EXPECT_NEAR(ratio / machine().gpu.floats_per_double, 0.5, 0.1);
}

// Such code has neither clusters nor products of tiles, although the GPU has.
TEST(NewerDevice, TakesNoPlanThatOlderCodeLacks) {
  for (const int code_for : {90, 80}) {
    machine() = {.gpu = {"H100", 90, 132, 2048, 227, 2, 80}, .code_for = code_for};
    const context ctx(device::gpu);
    const models::kuramoto<> model(ctx, ring_graph(200, 100));
    const detail::method_spec rk4(method::rk4, {});
    for (const auto& [members, holder] : {std::pair{4, "cluster"}, {500, "matrix"}}) {
      const detail::resident_plan plan = detail::kernels_of(model).plan_resident(
          *rk4.runge_kutta, false, {.members = members, .is_resident = true});
      EXPECT_TRUE(plan.possible);
      EXPECT_EQ(plan.reason.find(holder) != std::string::npos, code_for == 90) << plan.reason;
    }
  }
}

TEST_P(Device, SweepsFitWhatIsFree) {
  for (const bool has_pools : {true, false}) {
    machine().has_pools = has_pools;
    machine().free_bytes = 1 << 30;
    EXPECT_EQ(chunks_of_sweep(context(device::gpu)), 1);
    machine().free_bytes = 16 << 20;
    EXPECT_GT(chunks_of_sweep(context(device::gpu)), 2);
  }
}

TEST_P(Device, ASweepTriesSmallerChunksWhenMemoryHasGone) {
  machine().free_bytes = 4 << 20;
  machine().overstated_bytes = 1 << 30;
  EXPECT_GT(chunks_of_sweep(context(device::gpu)), 8);
}

TEST_P(Device, WhatCannotFitSaysThatOthersHoldTheMemory) {
  machine().free_bytes = 1 << 20;
  try {
    solve_cube<double>(context(device::gpu), 64, 1);
    FAIL();
  } catch (const memory_error& refused) {
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, "what others leave", refused.what());
  }
}

TEST_P(Device, AnOlderDriverLoopsFromTheHost) {
  machine().driver = 12020;
  const context ctx(device::gpu);
  const auto turn = detail::gpu_of(ctx).record_loop(
      [](const detail::loop_handle& handle) { EXPECT_FALSE(handle); }, false);
  turn();
  EXPECT_EQ(machine().launches, 1);
  EXPECT_EQ(machine().conditional_nodes, 0);
}

std::string warning_of_automatic_choice() {
  std::string told;
  EXPECT_FALSE(context({.on_warning = [&told](const auto& warning) { told += warning; }}).on_gpu());
  return told;
}

TEST_P(Device, IsPassedOverOnlyWithTheRemedy) {
  machine().of_loading = cudaErrorNoKernelImageForDevice;
  EXPECT_PRED_FORMAT2(::testing::IsSubstring,
                      detail::text("-DCMAKE_CUDA_ARCHITECTURES=", machine().gpu.architecture),
                      warning_of_automatic_choice());
  machine().of_loading = cudaErrorDevicesUnavailable;
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "Other processes", warning_of_automatic_choice());
  machine().driver = 11080;
  machine().of_counting = cudaErrorInsufficientDriver;
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "Update the driver", warning_of_automatic_choice());
  machine().of_counting = cudaErrorNoDevice;
  EXPECT_EQ(warning_of_automatic_choice(), "");
}

TEST_P(Device, IsKnownByItsUuidAndNotByItsNumber) {
  const auto identity = [](char uuid) {
    machine().uuid = uuid;
    return detail::gpu_of(context(device::gpu)).properties().identity;
  };
  EXPECT_EQ(identity(1), identity(1));
  EXPECT_NE(identity(1), identity(2));
}

}  // namespace
}  // namespace rhodes::test
