// The workloads as they are written for a GPU without Rhodes. Each is named peer/WORKLOAD/WHO.
#include "../workloads.hpp"

int main(int argc, char** argv) {
  rhodes::bench::add_network_peers();
  rhodes::bench::add_stencil_peers();
  rhodes::bench::add_batch_peers();
  return rhodes::bench::run_benchmarks(argc, argv);
}
