// The workloads through the public interface. "yardstick" leaves every choice automatic.
#include "workloads.hpp"

#include <rhodes/integrators/solve.hpp>
#include <rhodes/models/consensus.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/rhs/network/generators.hpp>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>

namespace rhodes::bench {
namespace {

void time_solve(benchmark::State& timer, workload job, network<double>& model,
                const std::vector<double>& start, path way) {
  state<double> x(model.context(), start);
  const bool fixed = job.steps > 0;
  const solve_options options{.method = fixed ? method::rk4 : method::dopri5,
                              .dt = step_size,
                              .rtol = adaptive_tolerance,
                              .atol = adaptive_tolerance,
                              .path = way};
  const auto run = [&] {
    const auto result = solve(model, x, {0, fixed ? job.steps * step_size : adaptive_end}, options);
    return result.steps + result.rejections;
  };
  measure(timer, {[&] { x.assign(start); }, run, [&] { return x.to_host(); }});
  timer.SetLabel(std::string(name_of(model.formulation().formulation)));
}

auto solving(const context_options& machine, path way) {
  return [machine, way](benchmark::State& timer, workload job) {
    const context ctx(machine);
    const network_inputs inputs(job.nodes);
    models::kuramoto<double> model(ctx, inputs.topology(), {.omega = inputs.omega});
    time_solve(timer, job, model, inputs.start, way);
  };
}

void solve_hubs(benchmark::State& timer, workload job) {
  const context ctx(device::gpu);
  const node_inputs inputs(job.nodes);
  models::consensus<double> model(ctx, hub_graph(job.nodes), {.drift = inputs.omega});
  time_solve(timer, job, model, inputs.start, path::automatic);
}

// A square lattice whose nodes are numbered at random. `first_ms` is a first solve of one step,
// which makes any renumbered copy.
void solve_mesh(benchmark::State& timer, const context_options& machine, int side, int steps,
                bool renumber) {
  const graph plain = lattice_graph({side, side});
  std::vector<int> numbers(plain.nodes());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), std::mt19937(1));
  std::vector<edge> edges(plain.edges());
  for (index_t e = 0; e < plain.edges(); ++e)
    edges[e] = {numbers[plain.edge_at(e).source], numbers[plain.edge_at(e).target]};
  const context ctx(machine);
  const node_inputs inputs(side * side);
  models::kuramoto<double> model(ctx, {plain.nodes(), edges, plain.direction()},
                                 {.omega = inputs.omega}, {.renumber = renumber});
  state<double> x(ctx, inputs.start);
  const auto began = std::chrono::steady_clock::now();
  solve(model, x, {0, step_size}, {.method = method::rk4, .dt = step_size});
  timer.counters["first_ms"] =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
  time_solve(timer, {"", side * side, steps}, model, inputs.start, path::automatic);
}

void add_meshes(const std::string& group, const context_options& machine, int side, int steps) {
  for (const bool renumber : {false, true}) {
    add(detail::text(group, "/", side, renumber ? "-renumbered" : "-scrambled"),
        [=](benchmark::State& timer) { solve_mesh(timer, machine, side, steps, renumber); });
  }
}

}  // namespace

void add_rhodes_benchmarks() {
  const context_options gpu{.device = device::gpu};
  for (const workload job : gpu_workloads) {
    add("yardstick", job, solving(gpu, path::automatic));
    add("fused-path", job, solving(gpu, path::fused));
    add("odeint-path", job, solving(gpu, path::odeint));
  }
  add("yardstick", hub_workload, solve_hubs);
  for (const workload job : adaptive_workloads)
    add("yardstick", job, solving(gpu, path::automatic));
  for (const int side : {520, 1000, 3162}) add_meshes("mesh", gpu, side, 100);
  for (const int side : {520, 1000, 2000})
    add_meshes("mesh-cpu", {.device = device::cpu, .threads = 2}, side, 5);
  for (const workload job : cpu_workloads) {
    add("cpu", job, solving({.device = device::cpu, .threads = 2}, path::automatic));
  }
}

}  // namespace rhodes::bench
