// The geometry of a grid in some coordinates, as terms.
#pragma once

#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// A place so many spacings along an axis from the cell in hand.
struct grid_place {
  int axis = 0;
  double offset = 0;
};

class metric {
 public:
  metric(terms& all, coordinates system, int dimensions)
      : all_(all), system_(system), dimensions_(dimensions) {}

  [[nodiscard]] bool is_flat() const { return system_ == coordinates::cartesian; }
  /// Whether the grid has an angle that goes around the line where this axis starts or ends.
  [[nodiscard]] bool turns_about(int axis) const;

  [[nodiscard]] id position(int axis, grid_place at = {}) const;
  /// The length of a unit of a coordinate.
  [[nodiscard]] id scale(int axis, grid_place at = {}) const;
  /// The area of a face, over the cell's volume.
  [[nodiscard]] id area_share(grid_place face) const;
  /// The cell's volume over the product of its spacings, with all of each angle that the grid
  /// lacks.
  [[nodiscard]] id density() const;
  [[nodiscard]] id spacings() const;

 private:
  [[nodiscard]] bool has_poles() const {
    return system_ == coordinates::spherical && dimensions_ > 1;
  }
  /// The part of `density` that varies along an axis.
  [[nodiscard]] id mean_weight(int axis) const;

  terms& all_;
  coordinates system_;
  int dimensions_;
};

}  // namespace rhodes::detail::symbolic
