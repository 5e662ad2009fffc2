#include <rhodes/core/device/cuda_devices.hpp>

#include <rhodes/core/device/cuda_status.hpp>
#include <rhodes/core/device/machine.hpp>

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace rhodes::detail {

kernel_handle probe_kernel();  // NOLINT(misc-use-internal-linkage): nvcc compiles it

namespace {

std::atomic<bool> is_forked_child{false};

constexpr const char* fork_remedy =
    "a process that has used CUDA cannot hand it to a forked child. Fork before the first use of "
    "the GPU, or in Python start processes with multiprocessing.get_context('spawn')";

void require_own_cuda() {
  if (has_lost_cuda()) throw inherited_gpu(fork_remedy);
}

[[noreturn]] void refuse_devices(cudaError_t status) {
  cudaGetLastError();
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const char* cause = cudaGetErrorString(status);
  if (driver == 0 && has_nvidia_device())
    throw device_error(
        "no NVIDIA driver is installed. Install one, or start the container with its GPU");
  if (driver == 0) throw absent_gpu("no NVIDIA driver is installed");
  // That is also how CUDA_VISIBLE_DEVICES and batch systems hide the GPUs.
  if (status == cudaErrorNoDevice) throw absent_gpu(cause);
  if (status == cudaErrorInsufficientDriver) {
    throw device_error(text("the driver is for CUDA ", driver / 1000, ".", driver % 1000 / 10,
                            ", and this build for CUDA ", CUDART_VERSION / 1000,
                            ". Update the driver, or build with a toolkit that it supports"));
  }
  throw device_error(text("CUDA did not start (", cause, "). ",
                          status == cudaErrorInitializationError
                              ? text("If this process was forked: ", fork_remedy)
                              : "See whether nvidia-smi runs; a new driver needs a reboot"));
}

int count_devices() {
  require_own_cuda();
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0)
    refuse_devices(status != cudaSuccess ? status : cudaErrorNoDevice);
  [[maybe_unused]] static const int watches_forks =
      pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  return count;
}

void require_code_for(const std::string& name, int architecture) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe_kernel().get());
  if (status == cudaSuccess) return;
  cudaGetLastError();
  const bool is_taken =
      status == cudaErrorDevicesUnavailable || status == cudaErrorMemoryAllocation;
  throw device_error(text(
      "this build cannot run on the ", name, " (", cudaGetErrorString(status), "). ",
      is_taken ? "Other processes hold the GPU: end them, or choose one by CUDA_VISIBLE_DEVICES"
      : architecture < 75 ? "Rhodes needs sm_75 or later"
                          : text("Build with -DCMAKE_CUDA_ARCHITECTURES=", architecture)));
}

int attribute_of(int device_id, cudaDeviceAttr which) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, which, device_id), "reading the GPU's properties");
  return value;
}

std::size_t capped_shared_bytes(std::size_t offered) {
  const char* given = std::getenv("RHODES_SHARED_KIB");
  if (given == nullptr) return offered;
  constexpr std::size_t least = 48;
  const std::size_t cap = std::strtoul(given, nullptr, 10);
  require(cap >= least, "RHODES_SHARED_KIB must be a number from ", least, " on");
  return std::min(offered >> 10, cap) << 10;
}

}  // namespace

bool has_lost_cuda() noexcept { return is_forked_child; }

on_device::on_device(int device_id) : device_id_(device_id) {
  require_own_cuda();
  cudaGetDevice(&previous_);
  if (previous_ != device_id_) cudaSetDevice(device_id_);
}

on_device::~on_device() {
  if (previous_ != device_id_) cudaSetDevice(previous_);
}

device_facts facts_of(int device_id) {
  cudaDeviceProp found{};
  check_cuda(cudaGetDeviceProperties(&found, device_id), "reading the GPU's properties");
  const int architecture = 10 * found.major + found.minor;
  const std::string name = text(found.name, ", sm_", architecture);
  require_code_for(name, architecture);
  int driver = 0;
  cudaDriverGetVersion(&driver);
  constexpr int first_with_graph_loops = 12040;
  return {
      .name = name,
      .properties = {.multiprocessors = found.multiProcessorCount,
                     .cooperative_launch = found.cooperativeLaunch != 0,
                     .shared_bytes_per_block = capped_shared_bytes(found.sharedMemPerBlockOptin),
                     .cache_bytes = static_cast<std::size_t>(found.l2CacheSize),
                     .architecture = architecture,
                     .device_id = device_id,
                     .floats_per_double =
                         attribute_of(device_id, cudaDevAttrSingleToDoublePrecisionPerfRatio),
                     .identity = std::hash<std::string_view>()(
                         {found.uuid.bytes, sizeof found.uuid.bytes})},
      .total_memory = found.totalGlobalMem,
      .has_memory_pools = attribute_of(device_id, cudaDevAttrMemoryPoolsSupported) != 0,
      .has_graph_loops = driver >= first_with_graph_loops};
}

void take_device(int turn) { check_cuda(cudaSetDevice(turn % count_devices()), "choosing a GPU"); }

int current_device() {
  count_devices();
  int device_id = 0;
  check_cuda(cudaGetDevice(&device_id), "choosing a GPU");
  return device_id;
}

}  // namespace rhodes::detail
