#include "workloads.hpp"

#include <rhodes/core/errors.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <numbers>
#include <numeric>

namespace rhodes::bench {
namespace {

std::uint64_t splitmix(std::uint64_t z) {
  z += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

}  // namespace

std::vector<double> uniform(std::uint64_t stream, index_t count, double scale) {
  std::vector<double> values(count);
  for (index_t i = 0; i < count; ++i) {
    values[i] = scale * (static_cast<double>(splitmix((stream << 40) + i) >> 11) * 0x1p-53);
  }
  return values;
}

node_inputs::node_inputs(int nodes)
    : omega(uniform(2, nodes, 1)), start(uniform(1, nodes, 2 * std::numbers::pi)) {}

network_inputs::network_inputs(int nodes) : node_inputs(nodes), neighbours(std::size_t{3} * nodes) {
  std::vector<std::pair<std::uint64_t, int>> order(nodes);
  for (std::size_t m = 0; m < 3; ++m) {
    for (int i = 0; i < nodes; ++i) order[i] = {splitmix(std::uint64_t{3} * i + m), i};
    std::sort(order.begin(), order.end());
    for (int k = 0; k < nodes; ++k) neighbours[m * nodes + order[k].second] = order[k ^ 1].second;
  }
}

graph network_inputs::topology() const {
  std::vector<int> targets(neighbours.size());
  for (std::size_t e = 0; e < targets.size(); ++e) targets[e] = static_cast<int>(e % omega.size());
  return {std::ssize(omega), neighbours, targets, {}};
}

graph hub_graph(int nodes) {
  const std::vector<double> crowded = uniform(6, index_t{8} * nodes, 1);
  const std::vector<double> even = uniform(7, index_t{8} * nodes, 1);
  std::vector<int> sources;
  std::vector<int> targets;
  for (std::size_t e = 0; e < even.size(); ++e) {
    const auto a = static_cast<int>(crowded[e] * crowded[e] * crowded[e] * nodes);
    const auto b = static_cast<int>(even[e] * nodes);
    // Listed both ways, because the workload counts a self-loop twice.
    sources.insert(sources.end(), {a, b});
    targets.insert(targets.end(), {b, a});
  }
  graph hubs(nodes, std::move(sources), std::move(targets), {});
  hubs.normalise_by_degree();
  return hubs;
}

void measure(benchmark::State& timer, const timed_job& job) {
  job.reset();
  job.run();
  std::vector<double> microseconds;
  for ([[maybe_unused]] const auto turn : timer) {
    job.reset();
    const auto began = std::chrono::steady_clock::now();
    const index_t steps = job.run();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
    timer.SetIterationTime(elapsed.count());
    microseconds.push_back(1e6 * elapsed.count() / static_cast<double>(steps));
  }
  std::sort(microseconds.begin(), microseconds.end());
  const std::vector<double> x = job.result();
  timer.counters["us"] = microseconds[microseconds.size() / 2];
  timer.counters["check"] =
      std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / static_cast<double>(x.size());
}

void add(const std::string& group, workload job,
         const std::function<void(benchmark::State&, workload)>& body) {
  add(group + "/" + job.name, [job, body](benchmark::State& timer) { body(timer, job); });
}

void add(const std::string& name, const std::function<void(benchmark::State&)>& body, int repeats) {
  const auto guarded = [body](benchmark::State& timer) {
    try {
      body(timer);
    } catch (const device_error& absent) {
      timer.SkipWithError(absent.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), guarded)
      ->Iterations(repeats)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

int run_benchmarks(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}

}  // namespace rhodes::bench
