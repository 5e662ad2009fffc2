// The tuned shapes of one scheme's temporal blocks, as types for its kernels.
#pragma once

#include <rhodes/rhs/stencil/passes.hpp>
#include <rhodes/rhs/stencil/tuning.hpp>

namespace rhodes::detail {

/// A kernel's arguments may take 4 KiB in all.
template <class T>
inline constexpr auto max_temporal_block_equation_bytes = 4096 - sizeof(block_arguments<T>);

/// The shapes that a launcher tries, in its order.
inline constexpr int block_candidates = 5;

RHODES_FN constexpr block_shape candidate_shape(int candidate, const stencil_size& size) {
  const int stages = candidate % 2 == 0 ? 1 : 4;
  if (candidate < 2) return tuning::tile_shape_for(stages, size);
  return candidate < 4 ? tuning::streaming_shape_for(stages, size) : tuning::noisy_shape_for(size);
}

template <class Scheme, int Candidate>
struct tuned_shape {
  static constexpr block_shape value =
      candidate_shape(Candidate, {Scheme::dimensions, count_fields<typename Scheme::equations_type>,
                                  Scheme::radius, Scheme::corners,
                                  sizeof(typename Scheme::value_type), has_boundary_value<Scheme>});
};

}  // namespace rhodes::detail
