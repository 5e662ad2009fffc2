#include "workloads.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  rhodes::bench::add_rhodes_benchmarks();
  rhodes::bench::add_stencil_benchmarks();
  rhodes::bench::add_sweep_benchmarks();
  rhodes::bench::add_noise_benchmarks();
  rhodes::bench::add_file_benchmarks();
  rhodes::bench::add_gaussian_benchmarks();
  rhodes::bench::add_odeint_vector_benchmarks();
#ifdef RHODES_WITH_CUDA
  rhodes::bench::add_odeint_thrust_benchmarks();
#endif
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
