#pragma once

#include <rhodes/core/context.hpp>

namespace rhodes::test {

/// False for a GPU with less than an A100 has, on which the largest kernels give way to others.
inline bool has_ample_shared_memory(const context& ctx) {
  return !ctx.on_gpu() || detail::gpu_of(ctx).properties().shared_bytes_per_block >= 160 << 10;
}

}  // namespace rhodes::test
