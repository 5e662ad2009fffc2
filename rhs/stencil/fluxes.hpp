// Conserved differences, from what crosses each face of a cell.
#pragma once

#include <rhodes/rhs/stencil/operators.hpp>

namespace rhodes {
namespace detail {

/// The value midway between `line(0)` and `line(1)`.
template <class Field, class Line>
RHODES_INLINE auto midway(const Line& line) {
  using T = value_of<Field>;
  const T mean = T(0.5) * (line(0) + line(1));
  if constexpr (is_past_fourth_order<Field>)
    return mean + central_sum<Field, difference_form::midway>([&](int k) RHODES_INLINED {
             return (line(k) - mean) + (line(1 - k) - mean);
           });
  else if constexpr (!is_fourth_order<Field>)
    return mean;
  else
    return mean + T(1.0 / 16) * ((line(0) - line(-1)) + (line(1) - line(2)));
}

}  // namespace detail

/// The face between two cells, as `flux_divergence` shows it.
class face {
 public:
  /// It follows the cell that is `cell` cells along `axis` from the one in hand.
  RHODES_INLINE face(int axis, int cell) : axis_(axis), cell_(cell) {}

  /// The axis that crosses it.
  [[nodiscard]] RHODES_INLINE int axis() const { return axis_; }
  /// The cell on the low side, or `further` cells beyond that one.
  template <class Field>
  [[nodiscard]] RHODES_INLINE auto before(const Field& u, int further = 0) const {
    return u.along(axis_, cell_ - further);
  }
  template <class Field>
  [[nodiscard]] RHODES_INLINE auto after(const Field& u, int further = 0) const {
    return u.along(axis_, cell_ + 1 + further);
  }
  template <class Field>
  [[nodiscard]] RHODES_INLINE auto value(const Field& u) const {
    return detail::midway<Field>(detail::line_through<Field>{u, axis_, cell_});
  }
  /// The derivative across the face.
  template <class Field>
  [[nodiscard]] RHODES_INLINE auto slope(const Field& u) const {
    return u.frame().inverse[axis_] *
           detail::staggered_difference<Field>(detail::line_through<Field>{u, axis_, cell_});
  }
  /// The derivative along any axis. One that lies in the face needs corners.
  template <class Field>
  [[nodiscard]] RHODES_INLINE auto slope(const Field& u, int along) const {
    if (along == axis_) return slope(u);
    if constexpr (requires { u.frame().skews; }) u.frame().skews = true;
    return detail::midway<Field>(
        [&](int k) { return partial(u.shifted(axis_, cell_ + k), along); });
  }
  /// A coordinate of its middle.
  template <class Site>
  [[nodiscard]] RHODES_INLINE double position(const Site& site, int along) const {
    return site.position(along) + (along == axis_ ? (cell_ + 0.5) * site.spacing(along) : 0);
  }

  // Internal.
  [[nodiscard]] RHODES_INLINE int cell() const { return cell_; }

 private:
  int axis_;
  int cell_;
};

/// The divergence of `flux(face)`, a scalar or a `vec` that points along the face's axis. What
/// leaves one cell enters the next, so the total is conserved. `like` is the site or any field.
template <class Like, class Flux>
RHODES_INLINE auto flux_divergence(const Like& like, const Flux& flux) {
  return detail::sum_over_axes<Like::dimensions>([&](auto axis) RHODES_INLINED {
    const auto through = [&](int k) RHODES_INLINED { return flux(face(axis, k - 1)); };
    return like.frame().inverse[axis] * detail::staggered_difference<Like>(through);
  });
}

namespace detail {

/// The same for a material's conductivity: the resistances of the two cells add up.
template <class Field, class Line>
RHODES_INLINE auto in_series(const Line& line) {
  using T = value_of<Field>;
  const T a = line(0);
  const T b = line(1);
  const T mean = T(0.5) * (a + b);
  constexpr T least = sizeof(T) == sizeof(float) ? 1e-37 : 1e-307;
  const bool is_plain = (a == b) | ((a < 0) != (b < 0)) | (abs(mean) < least);
  const T harmonic = (is_plain ? mean : a) * (is_plain ? 1 : b * reciprocal(is_plain ? 1 : mean));
  if constexpr (is_fourth_order<Field>) {
    const T share = harmonic * midway<Field>([&](int k) { return 1 / line(k); });
    if (abs(share - 1) <= T(1.0 / 16)) return harmonic / share;
  }
  return harmonic;
}

/// A coefficient of diffusion on one face.
template <class Field>
class face_coefficient {
 public:
  using T = value_of<Field>;

  RHODES_INLINE face_coefficient(const Field& u, face across)
      : across_(across), direction_(across.cell() < 0 ? -1 : 1) {
    const int distance = across.cell() < 0 ? -across.cell() - 1 : across.cell();
    RHODES_UNROLL
    for (int steps = distance; steps >= 0; --steps) {
      const boundary_ahead<T> found = u.boundary_after({across.axis(), direction_, steps, 0});
      if (!found.is_there) continue;
      wall_ = found;
      is_beyond_ = steps < distance;
    }
  }

  template <class Coefficient>
  RHODES_INLINE T operator()(const Coefficient& k) const {
    if constexpr ((Coefficient::nature & of_material) == 0) {
      return over_state(k);
    } else {
      const cells line = sampled<sees_boundaries>([&](const triple& offset) RHODES_INLINED {
        if constexpr (Coefficient::nature == of_material)
          return k.at(offset);
        else
          return Field::scheme::admits(k.frame(), offset) ? over_state(k.with_material_at(offset))
                                                          : not_a_number<T>();
      });
      return wall_.is_there ? on_boundary(line) : in_series<Field>(line);
    }
  }

 private:
  static constexpr bool sees_boundaries = Field::sight > boundary_sight::none;

  /// Values from the second cell before the face to the second after it.
  struct cells {
    RHODES_INLINE T operator()(int j) const { return values[j + 1]; }

    T values[4];
  };

  /// At order 2, a third cell is read only `WithInner`.
  template <bool WithInner, class Value>
  [[nodiscard]] RHODES_INLINE cells sampled(const Value& value) const {
    if constexpr (is_fourth_order<Field>) {
      const auto at = [&](int j) { return value(moved({}, across_.axis(), across_.cell() + j)); };
      return {{at(-1), at(0), at(1), at(2)}};
    } else {
      // A fixed offset keeps this short enough for a GPU's compiler to inline.
      const T own = value(triple{});
      const T other = value(moved({}, across_.axis(), direction_));
      const T inner = WithInner ? value(moved({}, across_.axis(), -direction_)) : 0;
      return {{inner, direction_ > 0 ? own : other, direction_ > 0 ? other : own, inner}};
    }
  }

  /// The cell `depth` in from the last before the boundary; for a face beyond that, at most the
  /// last.
  [[nodiscard]] RHODES_INLINE T inside(const cells& line, int depth) const {
    const auto from_face = [&](int inwards) {
      return line(direction_ > 0 ? -inwards : 1 + inwards);
    };
    return is_fourth_order<Field> && is_beyond_ ? from_face(min(depth + 1, 1)) : from_face(depth);
  }

  // What flows to a boundary that fixes the field passes all values between the boundary's and the
  // last cell's, so a coefficient that vanishes there does not close it.
  template <class Coefficient>
  [[nodiscard]] RHODES_INLINE T over_state(const Coefficient& k) const {
    const cells line =
        sampled<false>([&](const triple& offset) RHODES_INLINED { return k.at(offset); });
    const T middle = midway<Field>(line);
    if (!(wall_.pinned > 0)) return middle;
    const T edge = inside(line, 0);
    if constexpr (!is_fourth_order<Field>) {
      return middle + wall_.pinned * T(0.5) * (edge - middle);
    } else {
      const T gap = T(0.5) * (edge - inside(line, -1));
      if (!(abs(gap) > T(0.25) * abs(edge)) || k.frame().margin == 1) return middle;
      const T share = wall_.pinned * min(T(1), 4 * abs(gap / edge) - 1);
      return middle + share * (edge - T(0.5) * gap - middle);
    }
  }

  // What lies past a boundary counts only if it continues the material inside.
  [[nodiscard]] RHODES_INLINE T on_boundary(const cells& line) const {
    const T edge = inside(line, 0);
    const T ghost = inside(line, -1);
    const T rise = is_beyond_ ? ghost - line(direction_ > 0 ? 1 : 0) : inside(line, 1) - edge;
    const bool is_straight = abs(ghost - edge + rise) <= T(0.5) * abs(rise) + T(0.05) * abs(edge);
    return is_straight && !wall_.on_obstacle ? midway<Field>(line) : edge;
  }

  face across_;
  int direction_;
  boundary_ahead<T> wall_;
  bool is_beyond_ = false;  ///< The face lies a cell past the boundary.
};

/// Unlike a lambda, it is inlined where the axis is fixed, and so stays short.
template <class Coefficient, class Field>
struct diffusive_flux {
  RHODES_INLINE auto operator()(face across) const {
    const auto coefficient = face_coefficient<Field>(u, across)(k);
    if constexpr (requires { u.frame().watched; }) note_watched(u.frame(), watched(coefficient));
    return coefficient * across.slope(u);
  }

  // Where the slope is zero, any finite coefficient will do.
  [[nodiscard]] RHODES_INLINE static int watched(value_of<Field> coefficient) {
    if ((Coefficient::nature & of_material) == 0) return watched_boundaries::pinned;
    const bool follows_slope = Field::is_stored && !is_fourth_order<Field>;
    return follows_slope && 0 * coefficient == 0 ? watched_boundaries::with_slope
                                                 : watched_boundaries::all;
  }

  const Coefficient& k;
  const Field& u;
};

}  // namespace detail

/// div(k grad u), conserved. `k` is a field too. At a face it is the harmonic mean over the
/// material, such as `site.around(conductivity)`, of the arithmetic mean over the state.
template <class Coefficient, class Field>
RHODES_INLINE auto diffusion(const Coefficient& k, const Field& u) {
  static_assert(!detail::is_past_fourth_order<Field>,
                "past order 4, write it with flux_divergence");
  return flux_divergence(u, detail::diffusive_flux<Coefficient, Field>{k, u});
}

}  // namespace rhodes
