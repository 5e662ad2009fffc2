// Finding a GPU that this process can use, and saying why there is none.
#pragma once

#include <rhodes/core/device/backend.hpp>

namespace rhodes::detail {

/// Whether this is a forked child of a process that had used CUDA, which CUDA then cannot serve.
bool has_lost_cuda() noexcept;

/// Makes a GPU current for one scope, in case the caller has moved to another. Throws
/// `device_error` if `has_lost_cuda`.
class on_device {
 public:
  explicit on_device(int device_id);
  on_device(const on_device&) = delete;
  on_device& operator=(const on_device&) = delete;
  ~on_device();

 private:
  int device_id_;
  int previous_ = 0;
};

struct device_facts {
  std::string name;
  gpu_properties properties;
  std::size_t total_memory = 0;
  bool has_memory_pools = false;
  bool has_graph_loops = false;
};

/// Throws `device_error` if the build has no code for it.
device_facts facts_of(int device_id);

}  // namespace rhodes::detail
