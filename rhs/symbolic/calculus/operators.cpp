#include <rhodes/rhs/symbolic/calculus/operators.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

/// What a cell can work out only for itself.
constexpr uses of_own_cell = neighbours | roles(role::cell_index);
constexpr uses of_any_cell = of_fields | of_own_cell;
constexpr std::size_t on_obstacles = 6;

difference_kind kind_of(const term& made) { return differences()[made.which].kind; }
int axis_of(const term& made) { return differences()[made.which].axis; }

bool is_first_derivative(const term& made) {
  return made.kind == operation::difference &&
         (kind_of(made) == difference_kind::first || kind_of(made) == difference_kind::gradient);
}

}  // namespace

operator_lowering::operator_lowering(written_model& model, int dimensions, wall_set poles,
                                     id solid_faces)
    : model_(model),
      all_(model.all),
      dimensions_(dimensions),
      metric_(model.all, model.coordinates, dimensions),
      poles_(poles),
      solid_faces_(solid_faces) {}

id operator_lowering::is_on_side(int axis, int direction) {
  const id index = all_.name({role::cell_index, axis});
  const id last = all_.subtract(all_.name({role::cell_count, axis}), all_.number(1));
  return all_.make(operation::equal, {index, direction < 0 ? all_.number(0) : last});
}

id operator_lowering::is_on_obstacle(int axis, int direction) {
  const id halves =
      all_.multiply(solid_faces_, all_.number(0.5 / (1 << side_number(axis, direction))));
  return all_.make(operation::at_most,
                   {all_.number(0.5), all_.subtract(halves, call(all_, "floor", {halves}))});
}

id operator_lowering::shifted(id plain, triple by) {
  if ((all_[plain].uses & of_fields) == 0 || axes_of(by) == 0) return plain;
  return apply(all_, difference_kind::shift,
               {plain, all_.number(by[0]), all_.number(by[1]), all_.number(by[2])});
}

id operator_lowering::central(difference_form form, int order, const std::function<id(int)>& pair) {
  id sum = all_.number(0);
  for (int k = order / 2; k >= 1; --k)
    sum = all_.add(sum, all_.multiply(all_.number(central_weight(form, order, k)), pair(k)));
  return sum;
}

// NOLINTBEGIN(misc-no-recursion): a term's depth is bounded.

id operator_lowering::lowered(id root) {
  if ((all_[root].uses & neighbours) == 0) return root;
  if (const auto found = lowered_.find(root); found != lowered_.end()) return found->second;
  if (all_[root].kind == operation::difference) return lowered_[root] = lowered_operator(root);
  std::vector<id> operands = all_[root].operands;
  for (id& each : operands) each = lowered(each);
  return lowered_[root] = all_.make(all_[root].kind, operands, all_[root].which);
}

id operator_lowering::field_of(id operand) {
  const id value = lowered(operand);
  if ((all_[value].uses & of_own_cell) == 0) return value;
  const auto found = fields_.find(value);
  return found != fields_.end() ? found->second : pass_for(model_, pass_kind::cell, value);
}

// Past a pole lies the other side of the grid, so the first ring looks only outwards.
id operator_lowering::gradient(id operand, int axis) {
  if (axis >= dimensions_) return all_.number(0);
  const id field = field_of(operand);
  id slope = apply(all_, difference_kind::first, {field}, axis);
  for (const int direction : {-1, 1}) {
    if (!poles_[side_number(axis, direction)] || !metric_.turns_about(axis)) continue;
    const id rise = all_.subtract(field, shifted(field, moved({}, axis, -direction)));
    const id inverse =
        all_.multiply(all_.number(direction), all_.name({role::inverse_spacing, axis}));
    slope = all_.select(is_on_side(axis, direction), all_.multiply(inverse, rise), slope);
  }
  return all_.divide(slope, metric_.scale(axis));
}

auto operator_lowering::flux_of(const term& made) -> flux {
  if (kind_of(made) == difference_kind::divergence)
    return {made.operands[0], made.operands[1], made.operands[2]};
  id field = made.operands.back();
  if (kind_of(made) == difference_kind::biharmonic)
    field = apply(all_, difference_kind::laplacian, {field});
  flux components{};
  for (int axis = 0; axis < 3; ++axis) {
    components[axis] = apply(all_, difference_kind::gradient, {field}, axis);
    if (kind_of(made) == difference_kind::diffusion)
      components[axis] = all_.multiply(made.operands[0], components[axis]);
  }
  return components;
}

id operator_lowering::lowered_operator(id which) {
  const term made = all_[which];
  const bool is_nested = std::ranges::any_of(
      differenced_operands(made), [this](id each) { return (all_[each].uses & neighbours) != 0; });
  switch (kind_of(made)) {
    case difference_kind::gradient:
      return gradient(made.operands[0], axis_of(made));
    case difference_kind::divergence:
      return divergence(flux_of(made), {});
    case difference_kind::first:
      if (is_nested) return difference_across(made.operands[0], axis_of(made), {}, false);
      break;
    case difference_kind::laplacian:
      if (!metric_.is_flat()) return divergence(flux_of(made), {});
      break;
    case difference_kind::diffusion:
    case difference_kind::biharmonic:
      if (!metric_.is_flat() || model_.order > 4 || is_nested) return divergence(flux_of(made), {});
      break;
    default:
      break;
  }
  std::vector<id> operands = made.operands;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (k < differenced_operands(made).size())
      operands[k] = field_of(operands[k]);
    else if (kind_of(made) == difference_kind::upwind)
      operands[k] = all_.divide(lowered(operands[k]), metric_.scale(static_cast<int>(k) - 1));
  }
  return all_.make(operation::difference, operands, made.which);
}

bool operator_lowering::has_divergence(id root) const {
  return std::ranges::any_of(all_.within({&root, 1}), [this](id each) {
    return all_[each].kind == operation::difference &&
           kind_of(all_[each]) == difference_kind::divergence;
  });
}

id operator_lowering::conserving(int variable, id root, wall_set closed, bool has_flux_walls) {
  variable_ = variable;
  has_flux_walls_ = has_flux_walls;
  conserved_.clear();
  return conserved(root, closed, true);
}

id operator_lowering::conserved(id root, wall_set closed, bool is_uniformly_weighted) {
  const term made = all_[root];
  if ((made.uses & neighbours) == 0) return root;
  const std::pair key{root, is_uniformly_weighted};
  if (const auto found = conserved_.find(key); found != conserved_.end()) return found->second;
  if (made.kind == operation::difference)
    return conserved_[key] = conserved_operator(root, closed, is_uniformly_weighted);
  std::vector<id> operands = made.operands;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const bool is_product =
        made.kind == operation::multiply || (made.kind == operation::divide && k == 0);
    const bool is_sum = made.kind == operation::negate || made.kind == operation::add ||
                        made.kind == operation::subtract ||
                        (made.kind == operation::select && k > 0);
    const bool is_uniform = !is_product || (all_[made.operands[1 - k]].uses & of_any_cell) == 0;
    operands[k] = is_product || is_sum
                      ? conserved(operands[k], closed, is_uniformly_weighted && is_uniform)
                      : lowered(operands[k]);
  }
  return conserved_[key] = all_.make(made.kind, operands, made.which);
}

// A derivative along one axis is that of a flux only if the same factor weighs it everywhere.
id operator_lowering::conserved_operator(id which, wall_set closed, bool is_uniformly_weighted) {
  const term made = all_[which];
  const int axis = axis_of(made);
  const bool is_of_flux = is_uniformly_weighted && metric_.is_flat();
  // A variable's own ghosts are mirror images there.
  const bool is_mirrored = metric_.is_flat() && model_.order == 2 &&
                           all_[made.operands.back()].kind == operation::name &&
                           all_[made.operands.back()].name == symbol{role::variable, variable_};
  switch (kind_of(made)) {
    case difference_kind::laplacian:
    case difference_kind::diffusion:
    case difference_kind::biharmonic:
      return is_mirrored ? lowered(which) : divergence(flux_of(made), closed);
    case difference_kind::divergence:
      return divergence(flux_of(made), closed);
    case difference_kind::first:
      return is_of_flux ? difference_across(made.operands[0], axis, closed, false) : lowered(which);
    case difference_kind::second:
      if (!is_of_flux || is_mirrored) return lowered(which);
      return difference_across(apply(all_, difference_kind::first, made.operands, axis), axis,
                               closed, false);
    case difference_kind::mixed:
    case difference_kind::upwind:
      if (!is_of_flux || !has_flux_walls_) return lowered(which);
      throw parse_error(text(differences()[made.which].name,
                             " would cross a wall with 'flux': write that term as a div"));
    default:
      return lowered(which);
  }
}

id operator_lowering::divergence(const flux& components, wall_set closed) {
  id sum = all_.number(0);
  for (int axis = 0; axis < dimensions_; ++axis)
    sum = all_.add(sum, difference_across(components[axis], axis, closed, !metric_.is_flat()));
  return sum;
}

id operator_lowering::difference_across(id component, int axis, wall_set closed, bool is_curved) {
  if (all_.is_number(component, 0)) return component;
  if (is_curved) closed |= poles_;
  const id low = through(component, axis, -1, closed);
  const id high = through(component, axis, 1, closed);
  if (!is_curved)
    return all_.multiply(all_.name({role::inverse_spacing, axis}), all_.subtract(high, low));
  return all_.subtract(all_.multiply(metric_.area_share({axis, 0.5}), high),
                       all_.multiply(metric_.area_share({axis, -0.5}), low));
}

// The numerical flux, whose plain difference has the model's order. Near a closed wall it is of
// second order, and so reads no ghost.
id operator_lowering::through(id component, int axis, int direction, wall_set closed) {
  const int after = direction > 0 ? 0 : -1;
  const int order = closed[on_obstacles] ? 2 : model_.order;
  id found = central(difference_form::staggered, order, [&](int k) {
    id sum = all_.number(0);
    for (int j = 1 - k; j < k; ++j)
      sum = all_.add(sum, at_face(component, {axis, after + j, order}));
    return sum;
  });
  const id place = all_.add(all_.name({role::cell_index, axis}), all_.number(after + 1));
  for (const int outward : {-1, 1}) {
    if (order == 2 || !closed[side_number(axis, outward)]) continue;
    const id faces_in =
        outward < 0 ? place : all_.subtract(all_.name({role::cell_count, axis}), place);
    found = all_.select(all_.less(faces_in, all_.number(order - 1)),
                        at_face(component, {axis, after, 2}), found);
  }
  if (closed[side_number(axis, direction)])
    found = all_.select(is_on_side(axis, direction), all_.number(0), found);
  if (closed[on_obstacles])
    found = all_.select(is_on_obstacle(axis, direction), all_.number(0), found);
  return found;
}

id operator_lowering::at_face(id which, face where) {
  const term made = all_[which];
  if ((made.uses & of_any_cell) == 0) return which;
  if (const auto found = at_faces_.find({which, where}); found != at_faces_.end())
    return found->second;
  if (is_first_derivative(made)) return at_faces_[{which, where}] = operator_at_face(which, where);
  if (made.kind == operation::difference || ((made.uses & neighbours) == 0 && !made.is_truth()) ||
      made.kind == operation::lookup) {
    const id field = field_of(which);
    return at_faces_[{which, where}] = central(difference_form::midway, where.order, [&](int k) {
             return all_.add(shifted(field, moved({}, where.axis, where.after + k)),
                             shifted(field, moved({}, where.axis, where.after + 1 - k)));
           });
  }
  std::vector<id> operands = made.operands;
  for (id& each : operands)
    each =
        made.kind == operation::multiply ? coefficient_at_face(each, where) : at_face(each, where);
  return at_faces_[{which, where}] = all_.make(made.kind, operands, made.which);
}

// The resistances of two cells of a material add up.
id operator_lowering::coefficient_at_face(id plain, face where) {
  const uses used = all_[plain].uses & of_any_cell & ~roles(role::position);
  if (used != roles(role::site_parameter) || where.order > 2) return at_face(plain, where);
  const id a = shifted(plain, moved({}, where.axis, where.after));
  const id b = shifted(plain, moved({}, where.axis, where.after + 1));
  const id zero = all_.number(0);
  const id mean = at_face(plain, where);
  const id is_plain = all_.make(operation::either, {all_.less(all_.multiply(a, b), zero),
                                                    all_.make(operation::equal, {a, b})});
  return all_.select(is_plain, mean,
                     all_.multiply(a, all_.divide(b, all_.select(is_plain, all_.number(1), mean))));
}

id operator_lowering::operator_at_face(id which, face where) {
  const term made = all_[which];
  const int along = axis_of(made);
  const bool is_gradient = kind_of(made) == difference_kind::gradient;
  if (is_gradient && along >= dimensions_) return all_.number(0);
  const id field = field_of(made.operands[0]);
  const auto at = [&](int cell, int aside = 0) {
    return shifted(field, moved(moved({}, where.axis, where.after + cell), along, aside));
  };
  const auto slope_aside = [&](int cell) {
    return central(difference_form::first, where.order,
                   [&](int k) { return all_.subtract(at(cell, k), at(cell, -k)); });
  };
  model_.skews = model_.skews || along != where.axis;
  const id rise = along == where.axis
                      ? central(difference_form::staggered, where.order,
                                [&](int k) { return all_.subtract(at(k), at(1 - k)); })
                      : central(difference_form::midway, where.order, [&](int k) {
                          return all_.add(slope_aside(k), slope_aside(1 - k));
                        });
  const id slope = all_.multiply(all_.name({role::inverse_spacing, along}), rise);
  return is_gradient ? all_.divide(slope, metric_.scale(along, {where.axis, where.after + 0.5}))
                     : slope;
}

// NOLINTEND(misc-no-recursion)

}  // namespace rhodes::detail::symbolic
