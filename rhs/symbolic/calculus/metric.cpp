#include <rhodes/rhs/symbolic/calculus/metric.hpp>

#include <rhodes/expressions/functions.hpp>

#include <numbers>

namespace rhodes::detail::symbolic {

bool metric::turns_about(int axis) const {
  if (axis == 0) return !is_flat() && dimensions_ > (system_ == coordinates::cylindrical ? 2 : 1);
  return axis == 1 && has_poles() && dimensions_ == 3;
}

id metric::position(int axis, grid_place at) const {
  const id own = all_.name({role::position, axis});
  if (at.axis != axis || at.offset == 0) return own;
  return all_.add(own, all_.multiply(all_.number(at.offset), all_.name({role::spacing, axis})));
}

id metric::scale(int axis, grid_place at) const {
  if (system_ == coordinates::spherical && axis == 2)
    return all_.multiply(position(0, at), call(all_, "sin", {position(1, at)}));
  const bool is_angle = !is_flat() && axis == (system_ == coordinates::cylindrical ? 2 : 1);
  return is_angle ? position(0, at) : all_.number(1);
}

id metric::mean_weight(int axis) const {
  const id spacing = all_.name({role::spacing, axis});
  if (axis == 1 && has_poles()) {
    const id half = all_.multiply(all_.number(0.5), spacing);
    return all_.multiply(call(all_, "sin", {position(1)}),
                         all_.divide(call(all_, "sin", {half}), half));
  }
  if (axis != 0 || is_flat()) return all_.number(1);
  if (system_ != coordinates::spherical) return position(0);
  return all_.add(all_.multiply(position(0), position(0)),
                  all_.divide(all_.multiply(spacing, spacing), all_.number(12)));
}

id metric::area_share(grid_place face) const {
  const id inverse = all_.name({role::inverse_spacing, face.axis});
  if (is_flat()) return inverse;
  id area = all_.number(1);
  if (face.axis == 0)
    area = power(all_, position(0, face), all_.number(system_ == coordinates::spherical ? 2 : 1));
  if (face.axis == 1 && has_poles()) area = call(all_, "sin", {position(1, face)});
  const id volume = face.axis > 0 && has_poles()
                        ? all_.divide(all_.multiply(mean_weight(0), mean_weight(1)), position(0))
                        : all_.multiply(mean_weight(face.axis), scale(face.axis));
  return all_.multiply(inverse, all_.divide(area, volume));
}

id metric::density() const {
  const int with_every_angle = system_ == coordinates::polar ? 2 : 3;
  const double turn = is_flat() || dimensions_ >= with_every_angle ? 1 : 2 * std::numbers::pi;
  const double from_pole_to_pole = system_ == coordinates::spherical && !has_poles() ? 2 : 1;
  return all_.multiply(all_.number(turn * from_pole_to_pole),
                       all_.multiply(mean_weight(0), mean_weight(1)));
}

id metric::spacings() const {
  id product = all_.number(1);
  for (int axis = 0; axis < dimensions_; ++axis)
    product = all_.multiply(product, all_.name({role::spacing, axis}));
  return product;
}

}  // namespace rhodes::detail::symbolic
