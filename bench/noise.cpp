// Noise and delays through the public interface, each beside the same steps without noise.
#include "workloads.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/io/read_delays.hpp>
#include <rhodes/io/read_graph.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>

#include <cstdlib>

namespace rhodes::bench {
namespace {

void time_steps(benchmark::State& timer, rhs<double>& model, const std::vector<double>& values,
                int steps, const solve_options& options) {
  const state<double> start(model.context(), values);
  state<double> x = start;
  const auto reset = [&] {
    x = start;
    model.context().synchronize();
  };
  const auto run = [&] {
    const auto result = solve(model, x, {0, steps * options.dt.value_or(0)}, options);
    timer.SetLabel(result.reason);
    return result.steps;
  };
  measure(timer, {reset, run, [&] { return x.to_host(); }});
}

void time_sweep(benchmark::State& timer, rhs<double>& model, const members& all,
                const std::vector<double>& values, int steps, const solve_options& options) {
  const state<double> start(model.context(), values);
  sweep_result<double> result;
  const auto run = [&] {
    result = sweep(model, all, start, {0, steps * options.dt.value_or(0)}, options);
    return steps;
  };
  measure(timer, {[&] { result = {}; }, run, [&] { return result.final_states(); }});
  timer.SetLabel(result.reason);
}

void step_network(benchmark::State& timer, int nodes, const solve_options& options,
                  bool is_delayed) {
  const network_inputs inputs(nodes);
  const graph topology = inputs.topology();
  models::kuramoto<double> model(context(device::gpu), topology, {.omega = inputs.omega},
                                 {.delays = uniform(3, is_delayed ? topology.edges() : 0)});
  time_steps(timer, model, inputs.start, 1000, options);
}

void step_grid(benchmark::State& timer, const grid& cells, int steps,
               const solve_options& options) {
  models::heat<double> model(context(device::gpu), cells, {.diffusivity = 1});
  time_steps(timer, model, uniform(1, model.size()), steps, options);
}

// delayed_sweep.py is the same job in JAX.
void sweep_connectome(benchmark::State& timer, const solve_options& options) {
  const char* named = std::getenv("RHODES_CONNECTOME");  // NOLINT(concurrency-mt-unsafe)
  if (named == nullptr) return timer.SkipWithError("RHODES_CONNECTOME is not set");
  const graph topology = read_graph(std::string(named) + "_weights.txt");
  std::vector<double> omega(topology.nodes());
  std::vector<double> start(topology.nodes());
  for (index_t i = 0; i < topology.nodes(); ++i) {
    omega[i] = 0.25 + 0.0002 * static_cast<double>(i);
    start[i] = static_cast<double>(i);
  }
  models::kuramoto<double> model(
      context(device::gpu), topology, {.omega = omega},
      {.delays = read_delays(std::string(named) + "_tract_lengths.txt", topology)});
  time_sweep(timer, model,
             members::grid({sweep_axis::evenly("signal_speed", 1, 20, 64),
                            sweep_axis::evenly("coupling", 0, 0.005, 64)}),
             start, 2000, options);
}

void sweep_lorenz(benchmark::State& timer, const solve_options& options) {
  models::lorenz<double> model{context(device::gpu)};
  time_sweep(timer, model, members(1 << 20), {1, 0, 0}, 1000, options);
}

// Adds noise/NAME-METHOD and noiseless/NAME-METHOD.
void add_pair(const std::string& name, solve_options options,
              const std::function<void(benchmark::State&, const solve_options&)>& body,
              int repeats = 7) {
  const std::string rest = detail::text(name, "-", name_of(options.method));
  add("noiseless/" + rest, [=](benchmark::State& timer) { body(timer, options); }, repeats);
  options.noise = 0.05;
  add("noise/" + rest, [=](benchmark::State& timer) { body(timer, options); }, repeats);
}

}  // namespace

void add_noise_benchmarks() {
  const auto network = [](int nodes, bool is_delayed = false) {
    return
        [=](auto& timer, const auto& options) { step_network(timer, nodes, options, is_delayed); };
  };
  const auto heat = [](const grid& cells, int steps) {
    return [=](auto& timer, const auto& options) { step_grid(timer, cells, steps, options); };
  };
  for (const method which : {method::euler, method::heun, method::sra1}) {
    const solve_options options{.method = which, .dt = step_size};
    const solve_options coarse{.method = which, .dt = 0.1};
    add_pair("net-1k", options, network(1000));
    add_pair("net-100k", options, network(100'000));
    add_pair("net-100k-fused", {.method = which, .dt = step_size, .path = path::fused},
             network(100'000));
    add_pair("net-100k-delayed", options, network(100'000, true));
    add_pair("heat-8192", coarse, heat({.x = {8192}, .y = {8192}}, 240), 3);
    add_pair("lorenz-sweep", {.method = which, .dt = 0.001}, sweep_lorenz, 3);
    add_pair("delayed-sweep", coarse, sweep_connectome, 3);
  }
  const solve_options euler{.method = method::euler, .dt = 0.1};
  add_pair("heat-1000", euler, heat({.x = {1000}, .y = {1000}}, 4800));
  add_pair("heat-512x3", euler, heat({.x = {512}, .y = {512}, .z = {512}}, 40), 3);
  add_pair("heat-8192-fused", {.method = method::euler, .dt = 0.1, .path = path::fused},
           heat({.x = {8192}, .y = {8192}}, 240), 3);
}

}  // namespace rhodes::bench
