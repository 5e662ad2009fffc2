// A function of fields, as a field. Past a wall that fixes a field's value, it is continued from
// its own value on the wall: u * u, made from the ghosts of u, would be even about u = 0 and close
// it.
#pragma once

#include <rhodes/rhs/stencil/field.hpp>

namespace rhodes {
namespace detail {

/// `sample(leaf)` is the function of `leaf(field)` for each field that it is made of.
template <class Scheme, int Nature, wall_sight Sight, class Sample, class Walls>
struct combined {
  using T = typename Scheme::value_type;
  static constexpr int nature = Nature;
  static constexpr wall_sight sight = Sight;

  RHODES_INLINE T operator()(const triple& offset) const {
    if constexpr (Sight == wall_sight::in_memory) return read_out_of_line(offset);
    if constexpr (Sight == wall_sight::in_registers) return read_at_walls(offset);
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
    return combined<Scheme, of_state, Sight, decltype(frozen), Walls>{frozen, wall_after, margin};
  }

  [[nodiscard]] RHODES_INLINE T from_ghosts(const triple& offset) const {
    return sample([&](const auto& each) { return each.unchecked(offset); });
  }

  RHODES_OUT_OF_LINE T read_out_of_line(triple offset) const { return read_at_walls(offset); }

  [[nodiscard]] RHODES_INLINE T read_at_walls(const triple& offset) const {
    T value = from_ghosts(offset);
    RHODES_UNROLL
    for (int axis = 0; axis < Scheme::dimensions; ++axis) {
      const int direction = offset[axis] > 0 ? 1 : -1;
      const int distance = direction * offset[axis];
      RHODES_UNROLL
      for (int steps = 0; steps < (Sight == wall_sight::in_memory ? distance : Scheme::radius);
           ++steps) {
        if (steps >= distance) break;
        const wall_query asked{axis, direction, steps, distance - steps - 1};
        const wall_ahead<T> wall = wall_after(asked);
        if (!(wall.pinned > 0)) continue;
        const T ghost =
            continued(moved(offset, axis, direction * steps - offset[axis]), asked, wall);
        value = wall.pinned == 1 ? ghost : value + wall.pinned * (ghost - value);
      }
    }
    return value;
  }

  /// `edge` is the last cell before the wall.
  [[nodiscard]] RHODES_INLINE T continued(const triple& edge, const wall_query& asked,
                                          const wall_ahead<T>& wall) const {
    const auto inside = [&](int depth) {
      return moved(edge, asked.axis, -asked.direction * depth);
    };
    if constexpr (Sight == wall_sight::in_memory && Scheme::order == 4) {
      if (wall.extrapolation != nullptr) return extrapolated(inside, *wall.extrapolation);
    }
    const T on_wall = sample([&](const auto& each) {
      return T(0.5) * (each.unchecked(inside(-1)) + each.unchecked(inside(0)));
    });
    return 2 * on_wall - from_ghosts(inside(asked.layer));
  }

  template <class Inside>
  [[nodiscard]] RHODES_INLINE T extrapolated(const Inside& inside,
                                             const ghost_rule<T>& rule) const {
    const T on_wall = sample([&](const auto& each) {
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
      // A root must not see rounding below a wall's value of zero.
      return abs(sum) > T(sizeof(T) == sizeof(float) ? 1e-6 : 1e-14) * size ? sum : T(0);
    });
    T ghost = on_wall;
    RHODES_ROLLED
    for (int k = 0; k < rule.terms; ++k)
      ghost += rule.weights[k] * (from_ghosts(inside(k)) - on_wall);
    return ghost;
  }

  Sample sample;
  Walls wall_after;
  double margin;
};

template <class... Fields>
RHODES_FN constexpr wall_sight sight_of_all() {
  if (((Fields::sight == wall_sight::unknown && (Fields::nature & of_state) != 0) || ...))
    return wall_sight::unknown;
  if (((Fields::sight == wall_sight::in_memory) || ...)) return wall_sight::in_memory;
  return ((Fields::sight == wall_sight::in_registers) || ...) ? wall_sight::in_registers
                                                              : wall_sight::none;
}

}  // namespace detail

/// A field of `combine(u(), v(), ...)` at each cell, to apply an operator to.
template <class Combine, class Field, class... Fields>
RHODES_INLINE auto pointwise(const Combine& combine, const Field& u, const Fields&... others) {
  const auto sample = [=](const auto& leaf) ->
      typename Field::value_type { return combine(u.sample(leaf), others.sample(leaf)...); };
  const auto walls = [=](const detail::wall_query& asked) {
    return (u.wall_after(asked) | ... | others.wall_after(asked));
  };
  using read =
      detail::combined<typename Field::scheme, (Field::nature | ... | Fields::nature),
                       detail::sight_of_all<Field, Fields...>(), decltype(sample), decltype(walls)>;
  return u.with(read{sample, walls, u.frame().margin});
}

}  // namespace rhodes
