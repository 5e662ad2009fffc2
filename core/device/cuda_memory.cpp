#include <rhodes/core/device/cuda_memory.hpp>

#include <cstdint>
#include <limits>
#include <mutex>

namespace rhodes::detail {
namespace {

// The driver takes back what lies idle in any pool of the process when another needs it.
struct pool_list {
  std::mutex guard;
  std::map<cudaMemPool_t, int> devices;
};

pool_list& all_pools() {
  // A context may outlive static objects.
  static auto* const list = new pool_list;
  return *list;
}

std::size_t idle_bytes_on(int device_id) {
  const std::scoped_lock alone(all_pools().guard);
  std::size_t idle = 0;
  for (const auto& [pool, its_device] : all_pools().devices) {
    const auto count = [pool = pool](cudaMemPoolAttr which) {
      std::uint64_t bytes = 0;
      check_cuda(cudaMemPoolGetAttribute(pool, which, &bytes), "inspecting a memory pool");
      return bytes;
    };
    if (its_device != device_id) continue;
    const std::uint64_t reserved = count(cudaMemPoolAttrReservedMemCurrent);
    idle += reserved - std::min(reserved, count(cudaMemPoolAttrUsedMemCurrent));
  }
  return idle;
}

}  // namespace

cuda_memory::cuda_memory(const device_facts& device_id)
    : device_id_(device_id.properties.device_id), total_(device_id.total_memory) {
  if (!device_id.has_memory_pools) return;
  cudaMemPoolProps wanted{};
  wanted.allocType = cudaMemAllocationTypePinned;
  wanted.location.type = cudaMemLocationTypeDevice;
  wanted.location.id = device_id_;
  check_cuda(cudaMemPoolCreate(&pool_, &wanted), "creating a memory pool");
  std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
  cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep);
  const std::scoped_lock alone(all_pools().guard);
  all_pools().devices[pool_] = device_id_;
}

cuda_memory::~cuda_memory() {
  if (pool_ == nullptr || has_lost_cuda()) return;
  const std::scoped_lock alone(all_pools().guard);
  all_pools().devices.erase(pool_);
  cudaMemPoolDestroy(pool_);
}

void* cuda_memory::allocate(std::size_t bytes, cudaStream_t stream) {
  if (bytes > total_) return nullptr;
  void* memory = nullptr;
  const cudaError_t status = pool_ != nullptr
                                 ? cudaMallocFromPoolAsync(&memory, bytes, pool_, stream)
                                 : cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    check_cuda(cudaStreamSynchronize(stream), "running kernels");
    if (pool_ != nullptr) check_cuda(cudaMemPoolTrimTo(pool_, 0), "releasing memory");
    asked_at_ = {};
    return nullptr;
  }
  check_cuda(status, "allocating");
  ends_[static_cast<const char*>(memory)] = static_cast<const char*>(memory) + bytes;
  return memory;
}

void cuda_memory::deallocate(void* memory, cudaStream_t stream) noexcept {
  ends_.erase(static_cast<const char*>(memory));
  if (pool_ != nullptr)
    cudaFreeAsync(memory, stream);
  else
    cudaFree(memory);
}

bool cuda_memory::holds(const void* memory) const {
  const auto own = ends_.lower_bound(static_cast<const char*>(memory));
  return own != ends_.end() && std::less<>()(memory, own->second);
}

std::size_t cuda_memory::available() {
  // To ask takes as long as a small solve.
  constexpr std::chrono::milliseconds lasts(100);
  const auto now = std::chrono::steady_clock::now();
  if (now - asked_at_ < lasts) return available_;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&available_, &total), "asking for the free memory");
  available_ += idle_bytes_on(device_id_);
  for (const auto& [first, end] : ends_) available_ += end - first;
  asked_at_ = now;
  return available_;
}

}  // namespace rhodes::detail
