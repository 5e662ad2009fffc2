#pragma once

#include <rhodes/core/context.hpp>

namespace rhodes {

/// One value in a context's memory, which `value()` reads inside a `for_each` or a kernel. It is a
/// pointer: capture it by copy. A replayed graph reads what is there at the time.
template <class Value>
class device_value {
 public:
  device_value(const context& ctx, const Value* place) : place_(place), on_gpu_(ctx.on_gpu()) {}

  /// Throws `input_error` if the host asks for a value that is on the GPU.
  RHODES_FN Value operator()() const {
#ifndef __CUDA_ARCH__
    if (on_gpu_) refuse();
#endif
    return *place_;
  }

 private:
  [[noreturn]] static void refuse() {
    throw input_error("the value is in GPU memory: read it inside for_each or a kernel");
  }

  const Value* place_;
  bool on_gpu_;
};

}  // namespace rhodes
