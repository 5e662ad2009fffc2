// The stencil workloads through the public interface, with walls and odd sizes beside them.
#include "workloads.hpp"

#include <rhodes/integrators/solve.hpp>
#include <rhodes/models/gray_scott.hpp>
#include <rhodes/models/heat.hpp>

#include <chrono>
#include <cmath>
#include <numbers>

namespace rhodes::bench {
namespace {

struct stencil_job {
  grid cells;
  rhodes::method method;
  double dt;
  int steps;
  condition sides = periodic();
  rhodes::path path = path::automatic;
  context_options machine{.device = device::gpu};
};

template <class Equations>
void add_job(const std::string& name, const Equations& equations, const stencil_job& job) {
  add(name, [=](benchmark::State& timer) {
    const context ctx(job.machine);
    models::built_in_stencil<Equations, double> model(ctx, job.cells, equations,
                                                      {.boundaries = {{job.sides}}});
    const state<double> start(ctx, uniform(1, model.size()));
    state<double> x = start;
    const auto reset = [&] {
      x = start;
      ctx.synchronize();
    };
    const auto run = [&] {
      return solve(model, x, {0, job.steps * job.dt},
                   {.method = job.method, .dt = job.dt, .path = job.path})
          .steps;
    };
    measure(timer, {reset, run, [&] { return x.to_host(); }});
  });
}

// "odd" takes 3 cells from x and adds 13 to y.
template <class Equations>
void add_variants(const grid_workload& work, int axes, const Equations& equations, method by) {
  const std::string& name = work.name;
  stencil_job job{{{work.side}, {work.side}}, by, work.dt, work.steps};
  if (axes == 3) job.cells.z = {work.side};
  const auto variant = [&](const std::string& group, const auto& change) {
    stencil_job changed = job;
    change(changed);
    add_job(group + "/" + name, equations, changed);
  };
  add_job("yardstick/" + name, equations, job);
  variant("dirichlet", [](stencil_job& it) { it.sides = dirichlet(0.5); });
  variant("neumann", [](stencil_job& it) { it.sides = neumann(0); });
  variant("odd", [](stencil_job& it) {
    it.cells.x.cells -= 3;
    it.cells.y.cells += 13;
  });
  variant("fused-path", [](stencil_job& it) { it.path = path::fused; });
}

// Twenty million Euler steps of 0.5 + 0.1 sin(2 pi i / 1000), against the exact discrete decay.
void run_long(benchmark::State& timer) {
  constexpr int n = 1000;
  constexpr double steps = 2e7;
  constexpr double diffusivity = 1e-3;
  const context ctx(device::gpu);
  const grid cells{.x = {n}, .y = {n}};
  models::heat<double> model(ctx, cells, {.diffusivity = diffusivity});
  const std::vector<double> mode =
      cells.sample([](double x) { return std::sin(2 * std::numbers::pi * (x - 0.5) / n); });
  std::vector<double> start = mode;
  for (double& value : start) value = 0.5 + 0.1 * value;
  state<double> x(ctx, start);
  for ([[maybe_unused]] const auto turn : timer) {
    const auto began = std::chrono::steady_clock::now();
    solve(model, x, {0, steps}, {.method = method::euler, .dt = 1});
    timer.SetIterationTime(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
  const std::vector<double> end = x.to_host();
  long double gained = 0;
  long double amplitude = 0;
  for (std::size_t i = 0; i < end.size(); ++i) {
    gained += end[i] - start[i];
    amplitude += 2 * (end[i] - 0.5) * mode[i];
  }
  const double exact =
      std::exp(steps * std::log1p(-4 * diffusivity * std::pow(std::sin(std::numbers::pi / n), 2)));
  const double decay = static_cast<double>(amplitude) / (0.1 * n * n);
  timer.counters["mass_drift"] = static_cast<double>(gained) / (0.5 * n * n);
  timer.counters["decay"] = decay;
  timer.counters["decay_error"] = decay / exact - 1;
}

}  // namespace

void add_stencil_benchmarks() {
  const models::heat_equations slow{.diffusivity = plane_diffusivity};
  const models::gray_scott_equations spots{};
  add_variants(small_heat, 2, slow, method::euler);
  add_variants(large_heat, 2, slow, method::euler);
  add_variants(large_gray_scott, 2, spots, method::rk4);
  add_variants(cubic_heat, 3, models::heat_equations{.diffusivity = cube_diffusivity}, method::rk4);
  const context_options cpu{.device = device::cpu, .threads = 2};
  add_job("cpu/heat-1000", slow, {{{1000}, {1000}}, method::euler, 1, 200, {}, {}, cpu});
  add_job("cpu/gray-scott-1000", spots, {{{1000}, {1000}}, method::rk4, 0.5, 50, {}, {}, cpu});
  add("long/heat-1000", run_long, 1);
}

}  // namespace rhodes::bench
