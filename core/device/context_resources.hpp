#pragma once

#include <rhodes/core/context.hpp>

namespace rhodes::detail {

/// What the copies of a context share.
struct context_resources {
  context_resources() = default;
  context_resources(const context_resources&) = delete;
  context_resources& operator=(const context_resources&) = delete;
  ~context_resources() {
    if (scratch != nullptr) machine->deallocate(scratch);
  }

  std::unique_ptr<backend> machine;
  gpu_backend* gpu = nullptr;  ///< `machine`, if that is a GPU.
  std::string why_no_gpu;
  int threads = 1;
  std::size_t memory_limit = 0;
  memory_use memory;
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
  std::shared_ptr<void> pinned;
  std::size_t pinned_bytes = 0;
  std::shared_ptr<cublasContext> blas;
  std::shared_ptr<void> own_blas;  ///< What core/device/dense.hpp works with, made at first use.
  std::shared_ptr<void> own_solver;
};

/// What `slot` holds, made from the context if it is empty. It must not keep the context.
template <class Kept>
Kept& kept_in(std::shared_ptr<void>& slot, const context& ctx) {
  if (!slot) slot = std::make_shared<Kept>(ctx);
  return *static_cast<Kept*>(slot.get());
}

struct context_access {
  static context_resources& of(const context& ctx) { return *ctx.resources_; }
};

}  // namespace rhodes::detail
