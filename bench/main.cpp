#include "workloads.hpp"

int main(int argc, char** argv) {
  rhodes::bench::add_rhodes_benchmarks();
  rhodes::bench::add_stencil_benchmarks();
  rhodes::bench::add_subclass_benchmarks();
  rhodes::bench::add_sweep_benchmarks();
  rhodes::bench::add_noise_benchmarks();
  rhodes::bench::add_file_benchmarks();
  rhodes::bench::add_gaussian_benchmarks();
  rhodes::bench::add_odeint_vector_benchmarks();
  return rhodes::bench::run_benchmarks(argc, argv);
}
