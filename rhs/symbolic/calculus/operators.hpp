// Lowering vector calculus and nested operators to those that kernels have. A divergence is the
// sum of what crosses a cell's faces, written as shifted reads. An operand that is more than a
// face can see becomes the field of a pass.
#pragma once

#include <rhodes/expressions/functions.hpp>
#include <rhodes/rhs/stencil/operators.hpp>
#include <rhodes/rhs/symbolic/calculus/metric.hpp>

#include <array>
#include <bitset>

namespace rhodes::detail::symbolic {

/// For the six sides, and then obstacles.
using wall_set = std::bitset<7>;

/// Its functions throw `parse_error`.
class operator_lowering {
 public:
  /// `poles` are the sides that have no area. `solid_faces` is a cell parameter with a bit for each
  /// face that lies on an obstacle, if there is one.
  operator_lowering(written_model& model, int dimensions, wall_set poles, id solid_faces);

  id lowered(id root);
  /// The same for a variable's derivative, whose fluxes do not cross `closed`. Without
  /// `has_flux_walls`, those are only obstacles that no boundary names.
  id conserving(int variable, id root, wall_set closed, bool has_flux_walls);
  /// Whether any of its terms is a `div`.
  [[nodiscard]] bool has_divergence(id root) const;

  /// Whether a face of the cell lies on the side of the box, or on an obstacle.
  id is_on_side(int axis, int direction);
  id is_on_obstacle(int axis, int direction);
  /// An expression without operators, so many cells away.
  id shifted(id plain, triple by);

  /// The field that has this value.
  void know_field(id value, id name) { fields_.try_emplace(value, name); }
  [[nodiscard]] const metric& geometry() const { return metric_; }

 private:
  struct face {
    int axis;
    int after;  ///< The cell that it follows.
    int order;

    friend auto operator<=>(const face&, const face&) = default;
  };
  using flux = std::array<id, 3>;

  id conserved(id root, wall_set closed, bool is_uniformly_weighted);
  id lowered_operator(id which);
  id conserved_operator(id which, wall_set closed, bool is_uniformly_weighted);
  id field_of(id operand);
  id gradient(id operand, int axis);
  flux flux_of(const term& made);
  id divergence(const flux& components, wall_set closed);
  id difference_across(id component, int axis, wall_set closed, bool is_curved);
  id through(id component, int axis, int direction, wall_set closed);
  id at_face(id which, face where);
  id operator_at_face(id which, face where);
  id coefficient_at_face(id plain, face where);
  /// The sum of `pair(k)` with the weights of a central formula.
  id central(difference_form form, int order, const std::function<id(int)>& pair);

  written_model& model_;
  terms& all_;
  int dimensions_;
  metric metric_;
  wall_set poles_;
  id solid_faces_;
  std::map<id, id> lowered_;
  std::map<id, id> fields_;
  std::map<std::pair<id, face>, id> at_faces_;
  // Of the derivative in hand.
  int variable_ = -1;
  bool has_flux_walls_ = false;
  std::map<std::pair<id, bool>, id> conserved_;
};

}  // namespace rhodes::detail::symbolic
