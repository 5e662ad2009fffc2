#pragma once

#include <rhodes/core/device/cuda_devices.hpp>
#include <rhodes/core/device/cuda_status.hpp>

#include <chrono>
#include <map>

namespace rhodes::detail {

/// One context's memory on a GPU, which must be the current one in each call. What is freed stays
/// in a pool if the GPU has them, so that a second solve does not pay for its workspace again.
class cuda_memory {
 public:
  explicit cuda_memory(const device_facts& device_id);
  cuda_memory(const cuda_memory&) = delete;
  cuda_memory& operator=(const cuda_memory&) = delete;
  ~cuda_memory();

  /// Null if the memory is not there.
  void* allocate(std::size_t bytes, cudaStream_t stream);
  void deallocate(void* memory, cudaStream_t stream) noexcept;
  [[nodiscard]] bool holds(const void* memory) const;
  /// What others, in this process or not, leave of the GPU's memory.
  std::size_t available();

 private:
  int device_id_;
  std::size_t total_;
  cudaMemPool_t pool_ = nullptr;
  // Of each allocation, by its start. The driver takes 0.2 microseconds to say the same.
  std::map<const char*, const char*, std::greater<>> ends_;
  std::size_t available_ = 0;
  std::chrono::steady_clock::time_point asked_at_;
};

}  // namespace rhodes::detail
