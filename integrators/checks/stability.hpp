// An unstable step gives garbage long before it gives infinity. This finds it from the eigenvalues
// of f's Jacobian: the one that stands out in f itself, and the largest.
#pragma once

#include <rhodes/integrators/drivers/trajectory.hpp>

namespace rhodes::detail {

enum class scrutiny {
  glance,   ///< For a result: stops after a few evaluations unless fast modes stand out in f.
  thorough  ///< Also finds those that have not grown yet.
};

/// Whether a mode that makes up f is near the limit, plain beside the state, and has had time to
/// fade. `size` is its share of the state.
template <class Rule>
RHODES_FN bool is_left_undamped(const Rule& rule, double rate, double size, index_t steps) {
  constexpr double plain_size = 0.02;
  constexpr index_t steps_to_fade = 20;
  return rate * abs(rule.dt) >= 0.8 * rule.real_limit && size >= plain_size &&
         steps >= steps_to_fade;
}

/// Fails the run if its steps of `dt`, which has their sign, are unstable at the current state. It
/// overwrites `next()` and `room`, and takes memory for as much of `room` as it needs and lacks.
template <real T>
void check_stability(trajectory<T>& run, double dt, scrutiny depth, std::array<view<T>, 2> room);

/// Whether the finest scale of each field of a grid has faded since `earlier`. An unstable mode
/// would show there first, and a sample tells at a small part of a check's cost.
template <real T>
bool is_getting_smoother(trajectory<T>& run, view<const T> earlier);

}  // namespace rhodes::detail
