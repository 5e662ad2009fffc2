// A function of fields, as a field. Past a boundary that fixes a field's value, it is continued
// from its own value on the boundary: u * u, made from the ghosts of u, would be even about u = 0
// and close it.
#pragma once

#include <rhodes/rhs/stencil/field.hpp>

namespace rhodes {
namespace detail {

/// `sample(leaf)` is the function of `leaf(field)` for each field that it is made of.
template <class Scheme, int Nature, boundary_sight Sight, class Sample, class Walls>
struct combined {
  using T = typename Scheme::value_type;
  static constexpr int nature = Nature;
  static constexpr boundary_sight sight = Sight;

  RHODES_INLINE T operator()(const triple& offset) const {
    if constexpr (Sight == boundary_sight::in_memory) return read_out_of_line(offset);
    if constexpr (Sight == boundary_sight::in_registers) return read_at_boundaries(offset);
    return from_ghosts(offset);
  }

  /// The same function, with all material as it is at one offset.
  [[nodiscard]] RHODES_INLINE auto with_material_at(const triple& offset) const {
    const auto frozen = [of = sample, offset](const auto& leaf) {
      return of([&](const auto& each) {
        if constexpr (stl::remove_cvref_t<decltype(each)>::nature == of_state)
          return leaf(each);
        else
          return each.unchecked(offset);
      });
    };
    return combined<Scheme, of_state, Sight, decltype(frozen), Walls>{frozen, boundary_after,
                                                                      margin};
  }

  [[nodiscard]] RHODES_INLINE T from_ghosts(const triple& offset) const {
    return sample([&](const auto& each) { return each.unchecked(offset); });
  }

  RHODES_OUT_OF_LINE T read_out_of_line(triple offset) const { return read_at_boundaries(offset); }

  [[nodiscard]] RHODES_INLINE T read_at_boundaries(const triple& offset) const {
    T value = from_ghosts(offset);
    RHODES_UNROLL
    for (int axis = 0; axis < Scheme::dimensions; ++axis) {
      const int direction = offset[axis] > 0 ? 1 : -1;
      const int distance = direction * offset[axis];
      RHODES_UNROLL
      for (int steps = 0; steps < (Sight == boundary_sight::in_memory ? distance : Scheme::radius);
           ++steps) {
        if (steps >= distance) break;
        const boundary_query asked{axis, direction, steps, distance - steps - 1};
        const boundary_ahead<T> wall = boundary_after(asked);
        if (!(wall.pinned > 0)) continue;
        const T ghost =
            continued(moved(offset, axis, direction * steps - offset[axis]), asked, wall);
        value = wall.pinned == 1 ? ghost : value + wall.pinned * (ghost - value);
      }
    }
    return value;
  }

  /// `edge` is the last cell before the boundary.
  [[nodiscard]] RHODES_INLINE T continued(const triple& edge, const boundary_query& asked,
                                          const boundary_ahead<T>& wall) const {
    const auto inside = [&](int depth) {
      return moved(edge, asked.axis, -asked.direction * depth);
    };
    if constexpr (Sight == boundary_sight::in_memory && Scheme::order == 4) {
      if (wall.extrapolation != nullptr) return extrapolated(inside, *wall.extrapolation);
    }
    const T on_boundary = sample([&](const auto& each) {
      return T(0.5) * (each.unchecked(inside(-1)) + each.unchecked(inside(0)));
    });
    return 2 * on_boundary - from_ghosts(inside(asked.layer));
  }

  template <class Inside>
  [[nodiscard]] RHODES_INLINE T extrapolated(const Inside& inside,
                                             const ghost_rule<T>& rule) const {
    const T on_boundary = sample([&](const auto& each) {
      if (margin == 1) return each.unchecked(inside(-1));
      // The polynomial through the first ghost and four cells, half a spacing from the first.
      const T weights[] = {T(35), T(140), T(-70), T(28), T(-5)};
      T sum = 0;
      T size = 0;
      RHODES_ROLLED
      for (int k = 0; k < 5; ++k) {
        const T term = weights[k] / 128 * each.unchecked(inside(k - 1));
        sum += term;
        size += abs(term);
      }
      // A root must not see rounding below a boundary's value of zero.
      return abs(sum) > T(sizeof(T) == sizeof(float) ? 1e-6 : 1e-14) * size ? sum : T(0);
    });
    T ghost = on_boundary;
    RHODES_ROLLED
    for (int k = 0; k < rule.terms; ++k)
      ghost += rule.weights[k] * (from_ghosts(inside(k)) - on_boundary);
    return ghost;
  }

  Sample sample;
  Walls boundary_after;
  double margin;
};

template <class... Fields>
RHODES_FN constexpr boundary_sight sight_of_all() {
  if (((Fields::sight == boundary_sight::unknown && (Fields::nature & of_state) != 0) || ...))
    return boundary_sight::unknown;
  if (((Fields::sight == boundary_sight::in_memory) || ...)) return boundary_sight::in_memory;
  return ((Fields::sight == boundary_sight::in_registers) || ...) ? boundary_sight::in_registers
                                                                  : boundary_sight::none;
}

}  // namespace detail

/// A field of `combine(u(), v(), ...)` at each cell, to apply an operator to.
template <class Combine, class Field, class... Fields>
RHODES_INLINE auto pointwise(const Combine& combine, const Field& u, const Fields&... others) {
  const auto sample = [=](const auto& leaf) ->
      typename Field::value_type { return combine(u.sample(leaf), others.sample(leaf)...); };
  const auto walls = [=](const detail::boundary_query& asked) {
    return (u.boundary_after(asked) | ... | others.boundary_after(asked));
  };
  using read =
      detail::combined<typename Field::scheme, (Field::nature | ... | Fields::nature),
                       detail::sight_of_all<Field, Fields...>(), decltype(sample), decltype(walls)>;
  detail::note_watched(u.frame(), detail::watched_boundaries::pinned);
  return u.with(read{sample, walls, u.frame().margin});
}

}  // namespace rhodes
