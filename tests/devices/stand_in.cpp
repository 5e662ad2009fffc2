#include "stand_in.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace rhodes::test {

stand_in& machine() {
  static stand_in one{};
  return one;
}

namespace {

cudaError_t take(void** memory, std::size_t bytes) {
  if (bytes > machine().free_bytes) return cudaErrorMemoryAllocation;
  *memory = std::calloc(bytes, 1);
  machine().blocks[*memory] = bytes;
  machine().free_bytes -= bytes;
  return cudaSuccess;
}

cudaError_t give_back(void* memory) {
  machine().free_bytes += machine().blocks.extract(memory).mapped();
  std::free(memory);
  return cudaSuccess;
}

cudaError_t launch(std::size_t shared_bytes) {
  ++machine().launches;
  machine().max_shared_bytes = std::max(machine().max_shared_bytes, shared_bytes);
  return shared_bytes <= machine().gpu.shared_kib << 10 ? cudaSuccess : cudaErrorInvalidValue;
}

template <class X>
cudaError_t answer(X* to, const auto& value) {
  *to = static_cast<X>(value);
  return cudaSuccess;
}

cudaError_t new_handle(void** to) { return answer(to, &machine()); }
cudaError_t with_pools(cudaError_t status) {
  return machine().has_pools ? status : cudaErrorNotSupported;
}

}  // namespace

// Arguments that a call does not need are left out at the end.
// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-named-parameter)
#define STAND_IN(name) extern "C" cudaError_t __wrap_##name

STAND_IN(cudaGetDeviceCount)(int* count) {
  *count = 1;
  return machine().of_counting;
}
STAND_IN(cudaDriverGetVersion)(int* version) { return answer(version, machine().driver); }
STAND_IN(cudaGetDevice)(int* number) { return answer(number, 0); }
STAND_IN(cudaSetDevice)() { return cudaSuccess; }
STAND_IN(cudaGetLastError)() { return cudaSuccess; }
STAND_IN(cudaGetDeviceProperties)(cudaDeviceProp* found) {
  const gpu& own = machine().gpu;
  own.name.copy(found->name, sizeof found->name - 1);
  found->uuid.bytes[0] = machine().uuid;
  found->major = own.architecture / 10;
  found->minor = own.architecture % 10;
  found->multiProcessorCount = own.multiprocessors;
  found->cooperativeLaunch = 1;
  found->sharedMemPerBlockOptin = own.shared_kib << 10;
  found->l2CacheSize = 4 << 20;
  return answer(&found->totalGlobalMem, own.memory_gib << 30);
}
STAND_IN(cudaGetDeviceProperties_v2)(cudaDeviceProp* found) {
  return __wrap_cudaGetDeviceProperties(found);
}
STAND_IN(cudaDeviceGetAttribute)(int* value, cudaDeviceAttr which) {
  if (which == cudaDevAttrMemoryPoolsSupported) return answer(value, machine().has_pools);
  if (which == cudaDevAttrMultiProcessorCount) return answer(value, machine().gpu.multiprocessors);
  if (which != cudaDevAttrSingleToDoublePrecisionPerfRatio) return cudaErrorInvalidValue;
  return answer(value, machine().gpu.floats_per_double);
}

STAND_IN(cudaMemGetInfo)(std::size_t* free) {
  return answer(free, machine().free_bytes + machine().overstated_bytes);
}
STAND_IN(cudaMalloc)(void** memory, std::size_t bytes) { return take(memory, bytes); }
STAND_IN(cudaFree)(void* memory) { return give_back(memory); }
STAND_IN(cudaMemPoolCreate)(void** pool) { return with_pools(new_handle(pool)); }
STAND_IN(cudaMemPoolSetAttribute)() { return with_pools(cudaSuccess); }
STAND_IN(cudaMemPoolGetAttribute)() { return with_pools(cudaSuccess); }
STAND_IN(cudaMemPoolTrimTo)() { return with_pools(cudaSuccess); }
STAND_IN(cudaMemPoolDestroy)() { return with_pools(cudaSuccess); }
STAND_IN(cudaMallocFromPoolAsync)(void** memory, std::size_t bytes) {
  return with_pools(take(memory, bytes));
}
STAND_IN(cudaFreeAsync)(void* memory) { return with_pools(give_back(memory)); }
STAND_IN(cudaMallocHost)(void** memory, std::size_t bytes) {
  return answer(memory, std::calloc(bytes, 1));
}
STAND_IN(cudaFreeHost)(void* memory) {
  std::free(memory);
  return cudaSuccess;
}
STAND_IN(cudaMemcpyAsync)(void* to, const void* from, std::size_t bytes) {
  std::memmove(to, from, bytes);
  return cudaSuccess;
}
STAND_IN(cudaMemsetAsync)(void* memory, int value, std::size_t bytes) {
  std::memset(memory, value, bytes);
  return cudaSuccess;
}

STAND_IN(cudaStreamCreate)(void** stream) { return new_handle(stream); }
STAND_IN(cudaStreamGetFlags)() { return cudaSuccess; }
STAND_IN(cudaStreamSynchronize)() { return cudaSuccess; }
STAND_IN(cudaStreamDestroy)() { return cudaSuccess; }
STAND_IN(cudaEventCreateWithFlags)(void** event) { return new_handle(event); }
STAND_IN(cudaEventDestroy)() { return cudaSuccess; }

STAND_IN(cudaFuncGetAttributes)(cudaFuncAttributes* found) {
  *found = {};
  found->maxThreadsPerBlock = 1024;
  found->ptxVersion = machine().code_for;
  return machine().of_loading;
}
STAND_IN(cudaLibraryLoadData)(void** library) { return new_handle(library); }
STAND_IN(cudaLibraryGetKernel)(void** kernel) { return new_handle(kernel); }
STAND_IN(cudaLibraryUnload)() { return cudaSuccess; }
STAND_IN(cudaFuncSetAttribute)() { return cudaSuccess; }
STAND_IN(cudaOccupancyMaxActiveBlocksPerMultiprocessor)
(int* blocks, const void*, int threads, std::size_t shared_bytes) {
  return answer(blocks, std::min<std::size_t>(machine().gpu.threads_per_multiprocessor / threads,
                                              (machine().gpu.shared_kib << 10) /
                                                  std::max<std::size_t>(shared_bytes, 1)));
}
STAND_IN(cudaOccupancyMaxActiveClusters)(int* clusters, const void*,
                                         const cudaLaunchConfig_t* config) {
  return answer(clusters, machine().gpu.multiprocessors / config->gridDim.x);
}
STAND_IN(cudaLaunchKernel)(const void*, dim3, dim3, void**, std::size_t shared_bytes) {
  return launch(shared_bytes);
}
STAND_IN(cudaLaunchKernelExC)(const cudaLaunchConfig_t* config) {
  return launch(config->dynamicSmemBytes);
}
STAND_IN(cudaLaunchCooperativeKernel)(const void*, dim3, dim3, void**, std::size_t shared_bytes) {
  return launch(shared_bytes);
}

// CUB's launches.
STAND_IN(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int* blocks) {
  return answer(blocks, 1);
}
STAND_IN(cudaPeekAtLastError)() { return cudaSuccess; }
STAND_IN(__cudaPushCallConfiguration)() { return cudaSuccess; }
STAND_IN(__cudaPopCallConfiguration)() { return cudaSuccess; }
STAND_IN(__cudaGetKernel)() { return cudaSuccess; }
STAND_IN(__cudaLaunchKernel)() { return launch(0); }

STAND_IN(cudaStreamBeginCapture)() { return cudaSuccess; }
STAND_IN(cudaStreamBeginCaptureToGraph)() { return cudaSuccess; }
STAND_IN(cudaStreamEndCapture)(void*, void** graph) { return new_handle(graph); }
STAND_IN(cudaGraphCreate)(void** graph) { return new_handle(graph); }
STAND_IN(cudaGraphGetNodes)() { return cudaSuccess; }
STAND_IN(cudaGraphConditionalHandleCreate)() {
  ++machine().conditional_nodes;
  return cudaErrorNotSupported;
}
STAND_IN(cudaGraphInstantiateWithFlags)(void** replay) { return new_handle(replay); }
STAND_IN(cudaGraphLaunch)() { return launch(0); }
STAND_IN(cudaGraphExecDestroy)() { return cudaSuccess; }
STAND_IN(cudaGraphDestroy)() { return cudaSuccess; }
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier, readability-named-parameter)

}  // namespace rhodes::test
