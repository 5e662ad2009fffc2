// A stand-in for the CUDA runtime, which answers as a given GPU would and runs no kernel. The
// linker sends the library's calls to it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <map>
#include <string>

namespace rhodes::test {

struct gpu {
  std::string name;
  int architecture;
  int multiprocessors;
  int threads_per_multiprocessor;
  std::size_t shared_kib;
  int floats_per_double;
  std::size_t memory_gib;
};

struct stand_in {
  test::gpu gpu;
  int driver = CUDART_VERSION;
  int code_for = RHODES_BUILT_FOR;  ///< The architecture of every kernel. CUB takes only this one.
  bool has_pools = true;
  char uuid = 1;
  cudaError_t of_counting = cudaSuccess;
  cudaError_t of_loading = cudaSuccess;
  std::size_t free_bytes = std::size_t{1} << 32;
  /// Others take so much just after each question about it.
  std::size_t overstated_bytes = 0;

  std::map<void*, std::size_t> blocks{};
  std::size_t max_shared_bytes = 0;  ///< Of any launch.
  int launches = 0;
  int conditional_nodes = 0;
};

/// The machine that the calls see.
stand_in& machine();

}  // namespace rhodes::test
