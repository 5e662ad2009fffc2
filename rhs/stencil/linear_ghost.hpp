// The value past a boundary whose condition is linear.
#pragma once

#include <rhodes/rhs/stencil/passes.hpp>

namespace rhodes::detail {

/// The slope along the axis is that along the boundary's normal, times the face's share.
template <class T>
RHODES_INLINE T past_curve(const frame<T>& grid, const face_shares* shares,
                           const ghost_place& place, const ghost_rule<T>& linear, T value,
                           T image) {
  triple at = place.beside;
  for (int axis = 0; axis < 3; ++axis) at[axis] = max(0, min(at[axis], grid.cells[axis] - 1));
  const T share = shares[grid.index(at)][place.axis] / T(255);
  const T by_mean = share * (1 - linear.weights[0]) / 2;
  const T by_slope = (1 + linear.weights[0]) / 2;
  return ((by_slope - by_mean) * image + share * linear.of_value * value) / (by_slope + by_mean);
}

/// `inputs` has the `equations`, the `time`, and `arguments` with the `grid` and its `shares`.
/// `inside(field, depth)` reads inwards from the last cell before the boundary.
template <class Scheme, class Inputs, class T, class Inside>
RHODES_INLINE T linear_ghost(const Inputs& inputs, const ghost_place& place,
                             const ghost_rule<T>& linear, const Inside& inside) {
  const frame<T>& grid = inputs.arguments.grid;
  T value = linear.value;
  if constexpr (has_boundary_value<Scheme>) {
    if (linear.kind == ghost_kind::varying)
      value = inputs.equations.template boundary_value<T>(
          boundary_site<Scheme>(grid, place, inputs.time));
  }
  if (place.on_obstacle && inputs.arguments.shares != nullptr && linear.pinned != 1)
    return past_curve(grid, inputs.arguments.shares, place, linear, value,
                      inside(place.field, linear.first));
  T sum = linear.of_value * value;
  RHODES_ROLLED
  for (int term = 0; term < linear.terms; ++term)
    sum += linear.weights[term] * inside(place.field, linear.first + term);
  return sum;
}

}  // namespace rhodes::detail
