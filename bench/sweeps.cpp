// The sweep workloads, and stiff diffusion, through the public interface.
#include "workloads.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/models/robertson.hpp>

#include <cmath>
#include <numbers>

namespace rhodes::bench {
namespace {

void time_sweep(benchmark::State& timer, rhs<double>& model, const sweep_axis& values,
                const std::vector<double>& start, double end, const solve_options& options,
                index_t units) {
  const state<double> x(model.context(), start);
  sweep_result<double> result;
  const auto run = [&] {
    result = sweep(model, members::grid({values}), x, {0, end}, options);
    return units;
  };
  measure(timer, {[&] { result = {}; }, run, [&] { return result.final_states(); }});
  timer.counters["failures"] = static_cast<double>(result.failure_count());
}

void sweep_network(benchmark::State& timer) {
  const network_inputs inputs(1000);
  models::kuramoto<double> model(context(device::gpu), inputs.topology(), {.omega = inputs.omega});
  time_sweep(timer, model, sweep_axis::evenly("coupling", 1.0 / 1024, 1, 1024), inputs.start,
             1000 * step_size, {.method = method::rk4, .dt = step_size}, 1000);
}

constexpr index_t million = 1 << 20;

void sweep_lorenz(benchmark::State& timer) {
  models::lorenz<double> model{context(device::gpu)};
  time_sweep(timer, model, sweep_axis::evenly("rho", 0, 21 - 21.0 / million, million), {1, 0, 0}, 1,
             {.dt = 0.01, .rtol = 1e-8, .atol = 1e-8}, 1);
}

void sweep_robertson(benchmark::State& timer) {
  models::robertson<double> model{context(device::gpu)};
  time_sweep(timer, model, sweep_axis::evenly("k1", 0.01, 0.1, million), {1, 0, 0}, 1e5,
             {.method = method::rosenbrock, .rtol = 1e-6, .atol = 1e-10}, 1);
}

// Three modes on 1024 x 1024 cells to t = 10,000. `error` is the largest difference from their
// exact decay.
void diffuse(benchmark::State& timer, method which, double tolerance) {
  constexpr int n = 1024;
  constexpr double end = 1e4;
  const grid cells{.x = {n}, .y = {n}};
  const auto at = [&cells](double t) {
    return cells.sample([t](double x, double y) {
      double sum = 0;
      for (const int k : {1, 2, 5}) {
        const double turn = 2 * std::numbers::pi * k / n;
        sum += std::exp(-8 * std::pow(std::sin(turn / 2), 2) * t) * std::sin(turn * x) *
               std::cos(turn * y);
      }
      return sum;
    });
  };
  models::heat<double> model(context(device::gpu), cells, {.diffusivity = 1});
  const state<double> start(model.context(), at(0));
  state<double> x = start;
  const auto run = [&] {
    const auto result =
        solve(model, x, {0, end}, {.method = which, .rtol = tolerance, .atol = tolerance});
    timer.counters["evaluations"] = static_cast<double>(result.evaluations);
    return 1;
  };
  measure(timer, {[&] { x = start; }, run, [&] { return x.to_host(); }});
  const std::vector<double> found = x.to_host();
  const std::vector<double> exact = at(end);
  double error = 0;
  for (std::size_t i = 0; i < found.size(); ++i) error = max(error, std::abs(found[i] - exact[i]));
  timer.counters["error"] = error;
}

}  // namespace

void add_sweep_benchmarks() {
  add("yardstick/net-sweep", sweep_network);
  add("yardstick/lorenz-sweep", sweep_lorenz);
  add("stiff/robertson-sweep", sweep_robertson, 3);
  for (const method which : {method::rkc, method::dopri5}) {
    for (const int digits : {4, 5, 6}) {
      add(
          detail::text("stiff/heat-1024-", name_of(which), "-1e-", digits),
          [=](benchmark::State& timer) { diffuse(timer, which, std::pow(10, -digits)); }, 3);
    }
  }
}

}  // namespace rhodes::bench
