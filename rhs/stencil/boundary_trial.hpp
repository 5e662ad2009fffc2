// Made-up fields around a point, with the symmetries that a boundary there would give them.
#pragma once

#include <rhodes/methods/step_control.hpp>
#include <rhodes/rhs/stencil/frame.hpp>

namespace rhodes::detail {

/// Of one field, across the boundary.
struct boundary_symmetry {
  enum class form { none, even, odd };

  form kind = form::none;
  double about = 0;  ///< For an odd one: its value on the boundary, or NaN if that varies.
};

struct boundary_trial {
  int seed = 0;
  int axis = 0;
  int centre = 0;  ///< The cell in hand, counted from the boundary.
  /// For each field. Without them all are even, and differ from the boundary's values by `bend`.
  const boundary_symmetry* symmetries = nullptr;
  double bend = 0;

  /// For all that is no field. It lies between 1/2 and 3/2.
  [[nodiscard]] RHODES_FN double number(index_t which) const {
    return 1 + scatter(which * 64 + seed) / 2;
  }

  [[nodiscard]] RHODES_FN double read(int field, triple offset) const {
    const int across = offset[axis] + centre;
    const auto drawn = [&](int place) {
      offset[axis] = place;
      return number((((field + index_t{9}) * 71 + offset[0]) * 71 + offset[1]) * 71 + offset[2]);
    };
    const int far = max(across, -across);
    if (symmetries == nullptr) return drawn(0) + (far == 0 ? 0 : bend * drawn(far));
    const boundary_symmetry& own = symmetries[field];
    if (own.kind != boundary_symmetry::form::odd)
      return drawn(own.kind == boundary_symmetry::form::even ? far : across);
    return (is_nan(own.about) ? drawn(0) : own.about) +
           (far == 0 ? 0 : drawn(far) * far / across / 4);
  }
};

}  // namespace rhodes::detail
