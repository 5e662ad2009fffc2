// Finite differences of a `field`, at the order that the equations declare. Each is built from
// differences of values, so that it is exactly zero on a constant. docs/stencils.md gives the
// radius that each needs.
#pragma once

#include <rhodes/rhs/stencil/pointwise.hpp>
#include <rhodes/rhs/stencil/traced_operators.hpp>

namespace rhodes {
namespace detail {

template <class Field>
using value_of = typename Field::value_type;

template <class Field>
inline constexpr bool is_fourth_order = Field::scheme::order == 4;

template <class Field>
inline constexpr bool is_past_fourth_order = Field::scheme::order > 4;

enum class difference_form { first, second, staggered, midway };

/// The weight of the k-th pair of values around a point, from 1, in a central formula of an order.
RHODES_FN constexpr double central_weight(difference_form form, int order, int k) {
  const bool is_between = form >= difference_form::staggered;
  const auto distance = [is_between](int pair) { return is_between ? pair - 0.5 : pair; };
  const double own = distance(k);
  // Richardson's extrapolation of the pairs' own formulas to a distance of zero.
  double weight = 1;
  for (int other = 1; other <= order / 2; ++other) {
    const double square = distance(other) * distance(other);
    if (other != k) weight *= square / (square - own * own);
  }
  return form == difference_form::midway   ? weight / 2
         : form == difference_form::second ? weight / (own * own)
                                           : weight / (2 * own);
}

/// The sum of `pair(k)` with those weights, from the farthest.
template <class Field, difference_form Form, int K = 1, class Pair>
RHODES_INLINE auto central_sum(const Pair& pair) {
  constexpr int order = Field::scheme::order;
  constexpr double weight = central_weight(Form, order, K);
  if constexpr (2 * K == order)
    return value_of<Field>(weight) * pair(K);
  else
    return value_of<Field>(weight) * pair(K) + central_sum<Field, Form, K + 1>(pair);
}

/// An axis as a type, so that a generic lambda has one instance for each, which nvcc inlines.
template <int Axis>
struct axis_constant {
  RHODES_INLINE constexpr operator int() const { return Axis; }
};

/// The sum of `term(axis)`.
template <int Dimensions, class Term>
RHODES_INLINE auto sum_over_axes(const Term& term) {
  auto sum = term(axis_constant<0>{});
  if constexpr (Dimensions > 1) sum += term(axis_constant<1>{});
  if constexpr (Dimensions > 2) sum += term(axis_constant<2>{});
  return sum;
}

/// A field along an axis, as a function of the cells gone from `first`. As a lambda it might stay a
/// call, which would move a tile from registers to memory.
template <class Field>
struct line_through {
  static constexpr bool is_in_memory = Field::sight == boundary_sight::in_memory;

  RHODES_INLINE auto operator()(int k) const
    requires(!is_in_memory)
  {
    return at(k);
  }
  /// Such reads are long, and may take minutes to compile in line.
  RHODES_ON_BOTH auto operator()(int k) const
    requires is_in_memory
  {
    return at(k);
  }
  [[nodiscard]] RHODES_INLINE auto at(int k) const { return u.along(axis, first + direction * k); }

  const Field& u;
  int axis;
  int first = 0;
  int direction = 1;
};

/// line(k) - 2 line(0) + line(-k).
template <class Line>
RHODES_INLINE auto curvature(const Line& line, int k) {
  const auto ends = line(k) + line(-k);
#ifdef __CUDA_ARCH__
  // nvcc would double by adding, which costs an instruction. The result is the same.
  if constexpr (!traced_value<decltype(ends)>)
    return ::fma(decltype(ends){-2}, line(0), ends);
  else
#endif
    return ends - 2 * line(0);
}

/// The second derivative of `line(k)` in k.
template <class Field, class Line>
RHODES_INLINE value_of<Field> second_difference(const Line& line) {
  using T = value_of<Field>;
  if constexpr (is_past_fourth_order<Field>)
    return central_sum<Field, difference_form::second>(
        [&](int k) RHODES_INLINED { return curvature(line, k); });
  else if constexpr (!is_fourth_order<Field>)
    return curvature(line, 1);
  else
    return T(4.0 / 3) * curvature(line, 1) - T(1.0 / 12) * curvature(line, 2);
}

/// The derivative midway between `line(0)` and `line(1)`.
template <class Field, class Line>
RHODES_INLINE auto staggered_difference(const Line& line) {
  using T = value_of<Field>;
  if constexpr (is_past_fourth_order<Field>)
    return central_sum<Field, difference_form::staggered>(
        [&](int k) RHODES_INLINED { return line(k) - line(1 - k); });
  else if constexpr (!is_fourth_order<Field>)
    return line(1) - line(0);
  else
    return T(27.0 / 24) * (line(1) - line(0)) - T(1.0 / 24) * (line(2) - line(-1));
}

template <class Line>
RHODES_INLINE auto rise_to(const Line& line, int k) {
  return line(k) - line(k - 1);
}

/// The derivative at 0, leaning on `line(k)` for negative k.
template <int Order, class T, class Line>
RHODES_INLINE T backward_difference(const Line& line) {
  static_assert(Order == 1 || Order == 2 || Order == 4, "upwind has the orders 1, 2 and 4");
  if constexpr (Order == 1)
    return rise_to(line, 0);
  else if constexpr (Order == 2)
    return T(1.5) * rise_to(line, 0) - T(0.5) * rise_to(line, -1);
  else
    return T(1.0 / 12) * (3 * rise_to(line, 1) + 13 * rise_to(line, 0) - 5 * rise_to(line, -1) +
                          rise_to(line, -2));
}

}  // namespace detail

/// The derivative along an axis, where 0 is x.
template <class Field>
RHODES_INLINE auto partial(const Field& u, int axis) {
  using T = detail::value_of<Field>;
  const detail::line_through<Field> line{u, axis};
  if constexpr (detail::is_past_fourth_order<Field>)
    return u.frame().inverse[axis] * detail::central_sum<Field, detail::difference_form::first>(
                                         [&](int k) RHODES_INLINED { return line(k) - line(-k); });
  else if constexpr (!detail::is_fourth_order<Field>)
    return T(0.5) * u.frame().inverse[axis] * (line(1) - line(-1));
  else
    return u.frame().inverse[axis] *
           (T(2.0 / 3) * (line(1) - line(-1)) - T(1.0 / 12) * (line(2) - line(-2)));
}

/// The second derivative along an axis.
template <class Field>
RHODES_INLINE auto second_partial(const Field& u, int axis) {
  return u.frame().inverse_square[axis] *
         detail::second_difference<Field>(detail::line_through<Field>{u, axis});
}

/// A `vec` of the derivatives along all axes.
template <class Field>
RHODES_INLINE auto gradient(const Field& u) {
  vec<detail::value_of<Field>, Field::dimensions> slopes;
  RHODES_UNROLL
  for (int axis = 0; axis < Field::dimensions; ++axis) slopes[axis] = partial(u, axis);
  return slopes;
}

/// Of a vector, given as a field for each axis.
template <class Field, class... Fields>
RHODES_INLINE auto divergence(const Field& along_x, const Fields&... others) {
  static_assert(1 + sizeof...(Fields) == Field::dimensions, "give a field for each axis");
  auto sum = partial(along_x, 0);
  [[maybe_unused]] int axis = 0;
  ((sum += partial(others, ++axis)), ...);
  return sum;
}

/// The sum of the second derivatives along all axes.
template <class Field>
RHODES_INLINE auto laplacian(const Field& u) {
  return detail::sum_over_axes<Field::dimensions>(
      [&](auto axis) RHODES_INLINED { return second_partial(u, axis); });
}

/// The Laplacian of the Laplacian. At a boundary it adds a second condition: the second derivative
/// is zero at a Dirichlet boundary, and the third at a Neumann boundary.
template <class Field>
RHODES_INLINE auto biharmonic(const Field& u) {
  using T = detail::value_of<Field>;
  static_assert(!detail::is_past_fourth_order<Field>,
                "past order 4, make the inner Laplacian the field of a pass");
  if constexpr (requires { u.frame().reflects; }) u.frame().reflects = true;
  const T* weight = u.frame().inverse_square;
  const auto mixed = [&](int a, int b) {
    return 2 * weight[b] * detail::second_difference<Field>([&](int k) {
             return second_partial(u.shifted(b, k), a);
           });
  };
  T sum = detail::sum_over_axes<Field::dimensions>([&](int axis) {
    const auto bend = [&](int k) {
      return detail::curvature([&](int i) { return u.along(axis, i); }, k);
    };
    T fourth = bend(2) - 4 * bend(1);
    if constexpr (detail::is_fourth_order<Field>)
      fourth = 2 * bend(2) - T(6.5) * bend(1) - T(1.0 / 6) * bend(3);
    return weight[axis] * weight[axis] * fourth;
  });
  if constexpr (Field::dimensions > 1) sum += mixed(0, 1);
  if constexpr (Field::dimensions > 2) sum += mixed(0, 2) + mixed(1, 2);
  return sum;
}

/// `speed` times the derivative along an axis, from the side that the flow comes from. Order 0 is
/// the equations', up to 4; order 1 makes no new extremes.
template <int Order = 0, class Field>
RHODES_INLINE auto upwind(const Field& u, int axis, detail::value_of<Field> speed) {
  using T = detail::value_of<Field>;
  constexpr int order = Order != 0 ? Order : Field::scheme::order > 2 ? 4 : 2;
  const T behind = detail::backward_difference<order, T>(detail::line_through<Field>{u, axis});
  const T ahead =
      -detail::backward_difference<order, T>(detail::line_through<Field>{u, axis, 0, -1});
  return speed * u.frame().inverse[axis] * where(speed > 0, behind, ahead);
}

/// velocity . grad u.
template <int Order = 0, class Field>
RHODES_INLINE auto upwind(const Field& u,
                          const vec<detail::value_of<Field>, Field::dimensions>& velocity) {
  return detail::sum_over_axes<Field::dimensions>(
      [&](auto axis) RHODES_INLINED { return upwind<Order>(u, axis, velocity[axis]); });
}

}  // namespace rhodes
