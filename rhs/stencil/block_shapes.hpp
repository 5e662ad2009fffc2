// The tuned shapes of one scheme's temporal blocks, as types for its kernels.
#pragma once

#include <rhodes/rhs/stencil/passes.hpp>
#include <rhodes/rhs/stencil/tuning.hpp>

namespace rhodes::detail {

/// A kernel's arguments may take 4 KiB in all.
template <class T>
inline constexpr auto max_temporal_block_equation_bytes = 4096 - sizeof(block_arguments<T>);

template <class Scheme, int Stages, bool Marches>
struct tuned_shape {
  static constexpr stencil_size size{Scheme::dimensions,
                                     count_fields<typename Scheme::equations_type>,
                                     Scheme::radius,
                                     Scheme::corners,
                                     sizeof(typename Scheme::value_type),
                                     has_boundary_value<Scheme>};
  static constexpr block_shape value =
      Marches ? tuning::streaming_shape_for(Stages, size) : tuning::tile_shape_for(Stages, size);
};

template <class Scheme>
struct noisy_shape {
  static constexpr block_shape value = tuning::noisy_shape_for(tuned_shape<Scheme, 1, true>::size);
};

}  // namespace rhodes::detail
