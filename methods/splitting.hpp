// Symplectic methods. The first half of a state is positions and the second momenta, and the
// derivative of each half depends only on the other.
#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes::detail {

/// Stage s adds dt weights[s] f(t + times[s] dt) to the momenta if s is even, else to the
/// positions.
struct splitting {
  static constexpr int max_stages = 9;

  int stages = 0;
  double weights[max_stages] = {};
  double times[max_stages] = {};

  RHODES_INLINE static bool moves_momenta(int stage) { return stage % 2 == 0; }
};

/// A stage's time is the one that the other half has reached.
constexpr splitting with_times(splitting method) {
  for (int s = 1; s < method.stages; ++s)
    method.times[s] = method.weights[s - 1] + (s > 1 ? method.times[s - 2] : 0);
  return method;
}

inline constexpr splitting verlet_splitting = with_times({3, {0.5, 1, 0.5}});

/// Omelyan, Mryglod and Folk (2002). Unlike those of Forest and Ruth's, its times stay in the step.
inline constexpr splitting fourth_order_splitting = [] {
  constexpr double xi = 0.1786178958448091;
  constexpr double lambda = -0.2123418310626054;
  constexpr double chi = -0.06626458266981849;
  return with_times(
      {9, {xi, 0.5 - lambda, chi, lambda, 1 - 2 * (chi + xi), lambda, chi, 0.5 - lambda, xi}});
}();

}  // namespace rhodes::detail
