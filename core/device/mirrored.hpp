#pragma once

#include <rhodes/core/device/buffer.hpp>

namespace rhodes::detail {

/// Records that the host and the context's loops take turns on. On the CPU there is one copy.
template <class X>
class mirrored {
 public:
  mirrored(const context& ctx, index_t size)
      : context_(ctx), host_(size), device_(ctx, ctx.on_gpu() ? size : 0) {}

  [[nodiscard]] index_t size() const { return static_cast<index_t>(host_.size()); }
  X& operator[](index_t i) { return host_[i]; }
  const X& operator[](index_t i) const { return host_[i]; }
  [[nodiscard]] auto begin() { return host_.begin(); }
  [[nodiscard]] auto end() { return host_.end(); }

  [[nodiscard]] X* on_device() { return context_.on_gpu() ? device_.data() : host_.data(); }

  /// CUDA has read pageable memory when the call returns, so the host may then write again.
  void upload() {
    if (context_.on_gpu()) copy_bytes(context_, host_.data(), device_.data(), bytes());
  }

  /// It waits.
  void download() {
    if (!context_.on_gpu()) return;
    copy_bytes(context_, device_.data(), host_.data(), bytes());
    context_.synchronize();
  }

 private:
  [[nodiscard]] std::size_t bytes() const { return host_.size() * sizeof(X); }

  context context_;
  std::vector<X> host_;
  buffer<X> device_;
};

}  // namespace rhodes::detail
