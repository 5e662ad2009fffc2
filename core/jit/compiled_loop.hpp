#pragma once

#include <rhodes/core/context.hpp>

namespace rhodes::detail {

/// `for_each_kernel` and `for_each_in` of a body whose type is not known here. `run` takes one
/// with the same layout, such as its base.
struct compiled_loop {
  code_handle<range_function> cpu = nullptr;
  kernel_handle gpu = nullptr;

  /// On the GPU, `members` are the launch's second axis.
  template <class Body>
  void run(const context& ctx, index_t count, const Body& body, index_t grain,
           index_t members = 1) const {
    if (count == 0) return;
    launch_shape shape = thread_per_item(count);
    shape.members = members;
    shape.awaits_earlier = true;
    if (ctx.on_gpu()) return gpu_of(ctx).launch(gpu, shape, count, body);
    run_ranges(ctx, count, grain, cpu.get(), &body);
  }
};

}  // namespace rhodes::detail
