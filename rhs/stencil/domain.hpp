// A grid with its boundaries and its mask, checked and laid out for kernels.
#pragma once

#include <rhodes/rhs/stencil/ghost_rules.hpp>

namespace rhodes::detail {

/// It is all on the host.
template <real T>
struct domain {
  /// Throws `input_error` for anything that does not fit the equations.
  domain(const grid& cells, const stencil_program<T>& program, const stencil_options& options);

  [[nodiscard]] const ghost_rule<T>& rule(int field, int wall, int layer) const {
    return rules[rule_number(field, wall, layer, radius)];
  }
  /// The state's, and those that passes fill.
  [[nodiscard]] int fields() const {
    return static_cast<int>(rules.size()) / (boundaries_per_field * radius);
  }
  [[nodiscard]] index_t padded_size() const {
    return grid.padded_stride[dimensions - 1] * (grid.cells[dimensions - 1] + 2 * radius);
  }
  /// A `per_cell` array with its border: wrapped along a periodic axis, and else extrapolated.
  /// Throws `input_error` if it is read across a side that is periodic for only some fields.
  [[nodiscard]] std::vector<double> padded(const std::vector<double>& values) const;
  [[nodiscard]] index_t padded_place(index_t cell) const;
  /// What kernels are told of a mask of the right size.
  [[nodiscard]] std::vector<cell_kind> classify(const std::vector<std::uint8_t>& mask) const;
  /// The cells that do not clear the sides, or are near a solid one. `kinds` may be empty.
  [[nodiscard]] std::vector<triple> boundary_cells(const std::vector<cell_kind>& kinds) const;

  int dimensions;
  int radius;
  int order;
  bool corners;
  std::vector<ghost_rule<T>> rules;
  std::vector<face_shares> shares;  ///< Empty if no condition needs them.
  unsigned partly_periodic =
      0;  ///< The axes along which a parameter's array could not be continued.
  frame<T> grid{};
  index_t open_cells = 0;
};

}  // namespace rhodes::detail
