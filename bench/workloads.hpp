// The workloads of networks and grids, and how every benchmark is timed.
#pragma once

#include <rhodes/rhs/network/graph.hpp>

#include <benchmark/benchmark.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace rhodes::bench {

/// RK4 on x_i' = omega_i + sum_j sin(x_j - x_i), with three neighbours each.
struct workload {
  const char* name;
  int nodes;
  int steps;
};

inline constexpr double step_size = 0.01;
inline constexpr std::array gpu_workloads{workload{"net-1k", 1000, 1000},
                                          workload{"net-100k", 100'000, 1000},
                                          workload{"net-10m", 10'000'000, 20}};
inline constexpr std::array cpu_workloads{workload{"net-1k", 1000, 1000},
                                          workload{"net-1m", 1'000'000, 5}};
/// RK4 on x_i' = omega_i + the mean over i's edges of tanh(x_j - x_i), on `hub_graph`.
inline constexpr workload hub_workload{"net-hubs", 1'000'000, 20};
/// By Dormand-Prince, with `adaptive_tolerance` as both tolerances.
inline constexpr std::array adaptive_workloads{workload{"net-1k-adaptive", 1000, 0},
                                               workload{"net-100k-adaptive", 100'000, 0}};
inline constexpr double adaptive_tolerance = 1e-8;
inline constexpr double adaptive_end = 10;

/// Fixed steps from uniform random values, on a periodic square or cube.
struct grid_workload {
  std::string name;
  int side;
  double dt;
  int steps;
};

inline const grid_workload small_heat{"heat-1000", 1000, 1, 4800};
inline const grid_workload large_heat{"heat-8192", 8192, 1, 240};
inline const grid_workload large_gray_scott{"gray-scott-8192", 8192, 0.5, 10};
inline const grid_workload cubic_heat{"heat-512x3", 512, 0.5, 10};
inline constexpr double plane_diffusivity = 1e-3;
inline constexpr double cube_diffusivity = 0.1;

/// Numbers from 0 to `scale`.
std::vector<double> uniform(std::uint64_t stream, index_t count, double scale = 1);

struct node_inputs {
  explicit node_inputs(int nodes);

  std::vector<double> omega;
  std::vector<double> start;
};

struct network_inputs : node_inputs {
  explicit network_inputs(int nodes);
  [[nodiscard]] graph topology() const;

  std::vector<int> neighbours;  ///< Three perfect matchings: neighbour m of i is at m * nodes + i.
};

/// Eight edges for each node, with one end crowded towards node 0, normalised by degree.
graph hub_graph(int nodes);

struct timed_job {
  std::function<void()> reset;
  std::function<index_t()> run;  ///< Waits for the device, and returns the steps that it took.
  std::function<std::vector<double>()> result;
};

/// Sets the counters `us`, the median wall time per step after a warm-up, and `check`, the mean
/// square of the result.
void measure(benchmark::State& timer, const timed_job& job);

/// Registers `group/name`. A device that is absent skips it with an error.
void add(const std::string& group, workload job,
         const std::function<void(benchmark::State&, workload)>& body);
void add(const std::string& name, const std::function<void(benchmark::State&)>& body,
         int repeats = 7);

void add_rhodes_benchmarks();
void add_stencil_benchmarks();
void add_subclass_benchmarks();
void add_sweep_benchmarks();
void add_noise_benchmarks();
void add_file_benchmarks();
void add_gaussian_benchmarks();
void add_odeint_vector_benchmarks();
void add_network_peers();
void add_stencil_peers();
void add_batch_peers();

/// Runs the registered benchmarks that the arguments select, and returns the exit status.
int run_benchmarks(int argc, char** argv);

}  // namespace rhodes::bench
