// What must not depend on how a sweep is cut into chunks: products, lanes, and where saves go.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/graphs.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Chunks);

template <real T>
void expect_same_in_any_chunks(rhs<T>& model, const members& all, const solve_options& options) {
  std::vector<T> values(model.size());
  for (index_t i = 0; i < model.size(); ++i) values[i] = 6 * random_sequence{1}.uniform(i);
  const state<T> start(model.context(), values);
  const auto whole = sweep(model, all, start, {0, 0.1}, options);
  ASSERT_EQ(whole.failure_count(), 0);
  for (const index_t chunk : {all.size() / 7, all.size() - 1}) {
    const auto cut = sweep(model, all, start, {0, 0.1}, options, {.chunk = chunk});
    EXPECT_GT(cut.chunks, 1);
    EXPECT_TRUE(cut.final_states() == whole.final_states()) << chunk;
  }
}

// The larger sweep needs several products on a GPU.
TEST_P(Chunks, ChangeNoBitOfAProduct) {
  const graph topology(97, awkward_edges(97, 3000));
  models::kuramoto<double> in_double(ctx(), topology, {}, {.formulation = formulation::dense});
  models::kuramoto<float> in_float(ctx(), topology, {}, {.formulation = formulation::dense});
  for (const index_t count : {23, ctx().on_gpu() ? 9001 : 101}) {
    const members all = members::grid({sweep_axis::evenly("coupling", 0, 0.1, count)});
    expect_same_in_any_chunks(in_double, all, {.method = method::rk4, .dt = 0.01});
    expect_same_in_any_chunks(in_double, all, {});
    expect_same_in_any_chunks(in_float, all, {.method = method::rk4, .dt = 0.01});
  }
}

// On a GPU a block, a cluster and a wider team hold these, and warps of members the delayed one.
TEST_P(Chunks, ChangeNoBitOfATeam) {
  const members all = members::grid({sweep_axis::evenly("coupling", 0, 0.1, 37)});
  const path way = ctx().on_gpu() ? path::resident : path::fused;
  const network_options gather{.formulation = formulation::gather};
  for (const index_t nodes : {31, 1201, 9001}) {
    models::kuramoto<> model(ctx(), {nodes, awkward_edges(nodes, 9 * nodes)}, {}, gather);
    expect_same_in_any_chunks(model, all, {.method = method::rk4, .dt = 0.01, .path = way});
    expect_same_in_any_chunks(model, all, {.path = way});
  }
  models::kuramoto<> delayed(ctx(), {331, awkward_edges(331, 3000)}, {}, {.delays = {0.025}});
  for (const path each : {way, path::fused})
    expect_same_in_any_chunks(delayed, all, {.method = method::rk4, .dt = 0.01, .path = each});
}

TEST_P(Chunks, AProductLeavesRoomForThem) {
  const context small(
      {.device = ctx().on_gpu() ? device::gpu : device::cpu, .memory_limit = 8 << 20});
  const graph topology(1000, awkward_edges(1000, 150'000));
  for (const context& each : {ctx(), small}) {
    models::kuramoto<> model(each, topology);
    const auto found = sweep(model, members(64), state<double>(each, 1000, 1.0), {0, 0.01},
                             {.method = method::euler, .dt = 0.01});
    EXPECT_EQ(found.formulation == "dense", each != small);
  }
}

TEST_P(Chunks, ChangeNoBitOfASystem) {
  models::lorenz<> model(ctx());
  const members all = members::grid({sweep_axis::evenly("rho", 0, 60, 53)});
  expect_same_in_any_chunks(model, all, {.method = method::rk4, .dt = 0.01});
  expect_same_in_any_chunks(model, all, {});
}

// With x = y = 0, z decays at the rate beta.
TEST_P(Chunks, SavesGoIntoEitherMemory) {
  models::lorenz<> model(ctx());
  constexpr index_t count = 37;
  const members all = members::grid({sweep_axis::evenly("beta", 0, count - 1, count)});
  const state<double> start(ctx(), {0, 0, 1});
  const solve_options options{.rtol = 1e-10, .save_at = {0, 0.05, 0.1}};
  state<double> in_context(ctx(), count * 9);
  std::vector<double> on_host(count * 9);
  sweep(model, all, start, {0, 0.1}, options, {.chunk = 5, .saves_into = in_context});
  const auto found = sweep(model, all, start, {0, 0.1}, options,
                           {.saves_into = {on_host.data(), count * 9, memory_space::host}});
  EXPECT_EQ(in_context.to_host(), on_host);
  EXPECT_EQ(found.times, options.save_at);
  for (index_t k = 0; k < 3 * count; ++k) {
    const index_t beta = k / 3;
    EXPECT_NEAR(on_host[3 * k + 2], std::exp(-static_cast<double>(beta) * found.times[k % 3]),
                1e-8);
  }
  EXPECT_THROW(static_cast<void>(found.saved(0, 0)), input_error);
  EXPECT_THROW(sweep(model, members(3), start, {0, 0.1}, options, {.saves_into = in_context}),
               input_error);
}

}  // namespace
}  // namespace rhodes::test
