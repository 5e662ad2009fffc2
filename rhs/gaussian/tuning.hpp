// The Gaussian family's tuning constants, measured on an H100 and an H200.
#pragma once

#include <rhodes/linalg/dense/tuning.hpp>

namespace rhodes::detail::tuning {

/// Fewer than linalg has, since every covariance function compiles them all.
using likelihood_teams =
    team_shapes<square<4, 5>, square<8, 7>, square<8, 13>, square<16, 9>, square<16, 13>>;

/// For `count` hyperparameters, or 0 if that is not known when compiling. It is at least 2.
RHODES_FN constexpr int directions_per_pass(int count) {
  constexpr int most = 8;
  if (count == 0) return 4;
  const int passes = (count + most - 1) / most;
  return count == 1 ? 2 : (count + passes - 1) / passes;
}

/// K^-1 is found in this many panels, each from the part of L that lies below and right of it.
inline constexpr int inverse_panels = 4;

/// Bounds on the workspaces of likelihoods that do not fit in registers, and of mixtures.
constexpr double chunk_bytes(bool on_gpu) { return on_gpu ? 2.0 * (1 << 30) : 256 << 20; }

/// Up to this many dimensions, one thread finds a member's score.
inline constexpr int max_dimensions_in_a_thread = 8;

/// Covariances that a CPU thread evaluates at a time.
inline constexpr index_t cpu_covariance_grain = 4096;

}  // namespace rhodes::detail::tuning
