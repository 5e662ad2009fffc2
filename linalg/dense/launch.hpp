// Choosing among kernels that are compiled for teams of several shapes.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/linalg/dense/tuning.hpp>

namespace rhodes::detail {

struct team_kernel {
  kernel_handle handle = nullptr;
  int threads = 0;
  int teams = 0;                 ///< In a block.
  std::size_t shared_bytes = 0;  ///< Beside what the kernel declares.

  /// False if there is no kernel, or if the GPU has too little shared memory for it.
  [[nodiscard]] bool fits(const context& ctx) const {
    // Every GPU grants this much, with the most that these kernels declare, without being asked.
    constexpr std::size_t granted = 24 << 10;
    return handle != nullptr &&
           (shared_bytes <= granted ||
            gpu_of(ctx).resident_blocks(handle, {1, threads, shared_bytes}) > 0);
  }

  /// Returns false, having done nothing, unless it `fits`.
  template <class... Arguments>
  [[nodiscard]] bool launch(const context& ctx, index_t count,
                            const Arguments&... arguments) const {
    if (!fits(ctx)) return false;
    gpu_of(ctx).launch(handle, {divide_up(count, teams), threads, shared_bytes}, arguments...);
    return true;
  }
};

template <class Make>
team_kernel first_that_holds(index_t /*size*/, team_shapes<> /*none*/, const Make& /*make*/) {
  return {};
}

/// `make(square)` for the first square that holds `size` rows. If none does, there is no handle.
template <int Side, int Tiles, class... Rest, class Make>
team_kernel first_that_holds(index_t size, team_shapes<square<Side, Tiles>, Rest...> /*shapes*/,
                             const Make& make) {
  if (size <= Side * Tiles) return make(square<Side, Tiles>{});
  return first_that_holds(size, team_shapes<Rest...>{}, make);
}

}  // namespace rhodes::detail
