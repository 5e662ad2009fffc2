// Applies that follow each other on the CPU, such as a step's stages, in one pass through memory.
#pragma once

#include <rhodes/rhs/stencil/cpu/tiled_apply.hpp>

namespace rhodes::detail {

template <real T>
struct queued_apply {
  tiled_apply<T>* tiles;
  apply_arguments<T> arguments;
};

/// Gives the bits that the applies would give one after another. None may write what it reads
/// around a cell, and no ghost may be custom, since that can read at any depth.
template <real T>
void run_as_wavefront(const context& ctx, const domain<T>& cells,
                      std::span<const queued_apply<T>> applies);

}  // namespace rhodes::detail
