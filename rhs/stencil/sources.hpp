// How an apply reads fields from memory: directly in the open, and through the boundary conditions
// near a boundary.
#pragma once

#include <rhodes/rhs/stencil/kernel_arguments.hpp>
#include <rhodes/rhs/stencil/linear_ghost.hpp>

namespace rhodes::detail {

/// What all cells of one apply read.
template <class Scheme>
struct apply_inputs {
  using T = typename Scheme::value_type;
  using equations_type = typename Scheme::equations_type;

  [[nodiscard]] RHODES_INLINE const T* values(int field) const {
    constexpr int in_state = count_fields<equations_type>;
    return field < in_state
               ? arguments.work.input_of(launch_member()) + field * arguments.grid.size
               : arguments.auxiliary + in_workspace() + (field - in_state) * arguments.grid.size;
  }

  [[nodiscard]] RHODES_INLINE T number(int slot) const {
    return arguments.numbers[in_workspace() + slot];
  }
  [[nodiscard]] RHODES_INLINE index_t in_workspace() const {
    return launch_member() * arguments.workspace_size;
  }

  const apply_arguments<T>& arguments;
  const equations_type& equations;
  double time;
};

/// For a cell with no boundary in reach, `ahead` cells along x from `at`.
template <class Scheme>
struct open_source {
  using T = typename Scheme::value_type;

  [[nodiscard]] RHODES_INLINE T read(int field, const triple& offset) const {
    const frame<T>& grid = inputs.arguments.grid;
    const auto neighbour = [&](int axis) {
      return offset[axis] == 0 ? at[axis] : grid.wrapped(axis, at[axis] + offset[axis]);
    };
    const T* in_row = inputs.values(field) + grid.index({at[0], neighbour(1), neighbour(2)});
    const int x = at[0] + ahead + offset[0];
    if (offset[0] < 0 && may_wrap_low && x < 0) in_row += grid.cells[0];
    if (offset[0] > 0 && may_wrap_high && x >= grid.cells[0]) in_row -= grid.cells[0];
    return in_row[ahead + offset[0]];
  }
  [[nodiscard]] RHODES_INLINE T number(int slot) const { return inputs.number(slot); }

  const apply_inputs<Scheme>& inputs;
  triple at;
  int ahead;
  bool may_wrap_low;
  bool may_wrap_high;
};

/// For any open cell. It goes along z, then y, then x, and so finds a corner's ghost from ghosts.
template <class Scheme>
class bounded_source {
 public:
  using T = typename Scheme::value_type;

  static constexpr boundary_sight sight = boundary_sight::in_memory;

  RHODES_INLINE bounded_source(const apply_inputs<Scheme>& inputs, const triple& at)
      : inputs_(inputs), at_(at) {}

  [[nodiscard]] RHODES_INLINE T read(int field, const triple& offset) const {
    const frame<T>& grid = inputs_.arguments.grid;
    const triple to = at_ + offset;
    bool direct = inputs_.arguments.mask == nullptr;
    for (int axis = 0; axis < Scheme::dimensions; ++axis)
      direct = direct && (offset[axis] == 0 || (to[axis] >= 0 && to[axis] < grid.cells[axis]));
    return direct ? inputs_.values(field)[grid.index(to)]
                  : read_from<Scheme::dimensions - 1>(inputs_, field, at_, offset);
  }
  [[nodiscard]] RHODES_INLINE T number(int slot) const { return inputs_.number(slot); }

  RHODES_OUT_OF_LINE boundary_ahead<T> boundary_after(int field, boundary_query asked) const {
    const apply_arguments<T>& arguments = inputs_.arguments;
    const walk out = walk_from(arguments, field, at_, asked.axis, asked.direction, asked.steps + 1);
    if (out.steps_left != 1) return {};
    const ghost_rule<T>& found =
        rule(arguments, field, boundary_number(asked.axis, asked.direction, out.met_obstacle),
             asked.layer);
    return {true, out.met_obstacle, found.pinned, found.terms > 1 ? &found : nullptr};
  }

  /// Reads inwards from the last cell before a boundary across `Axis`.
  template <int Axis>
  struct inside_boundary {
    RHODES_INLINE T operator()(int field, int depth) const {
      const apply_arguments<T>& arguments = inputs.arguments;
      if (field < 0 || field >= arguments.filled_fields || depth < 0) return not_a_number<T>();
      const walk back = walk_from(arguments, field, beside, Axis, -direction, depth);
      return read_from<Axis - 1>(inputs, field, back.end, offset);
    }

    const apply_inputs<Scheme>& inputs;
    triple beside;
    triple offset;
    int direction;
  };

  static constexpr bool has_ghost = requires(const typename Scheme::equations_type& equations,
                                             const ghost_site<Scheme, inside_boundary<0>>& wall) {
    equations.template ghost<T>(wall);
  };

 private:
  struct walk {
    triple end;
    int steps_left;  ///< 0 unless a boundary was in the way.
    bool met_obstacle;
  };

  RHODES_INLINE static const ghost_rule<T>& rule(const apply_arguments<T>& arguments, int field,
                                                 int wall, int layer) {
    return arguments.rules[rule_number(field, wall, layer, Scheme::radius)];
  }

  RHODES_INLINE static walk walk_from(const apply_arguments<T>& arguments, int field, triple at,
                                      int axis, int direction, int steps) {
    const frame<T>& grid = arguments.grid;
    for (; steps > 0; --steps) {
      triple next = at;
      next[axis] = grid.wrapped(axis, at[axis] + direction);
      if (next[axis] != at[axis] + direction &&
          rule(arguments, field, side_number(axis, direction), 0).kind != ghost_kind::wrap) {
        return {at, steps, false};
      }
      if (arguments.mask != nullptr && arguments.mask[grid.index(next)] == cell_kind::solid) {
        return {at, steps, true};
      }
      at = next;
    }
    return {at, 0, false};
  }

  template <int Axis>
  RHODES_INLINE static T read_from(const apply_inputs<Scheme>& inputs, int field, const triple& at,
                                   const triple& offset) {
    if constexpr (Axis < 0) {
      return inputs.values(field)[inputs.arguments.grid.index(at)];
    } else {
      return offset[Axis] == 0 ? read_from<Axis - 1>(inputs, field, at, offset)
                               : read_along<Axis>(inputs, field, at, offset);
    }
  }

  template <int Axis>
  RHODES_OUT_OF_LINE static T read_along(apply_inputs<Scheme> inputs, int field, triple at,
                                         triple offset) {
    const apply_arguments<T>& arguments = inputs.arguments;
    const int direction = offset[Axis] > 0 ? 1 : -1;
    const walk out = walk_from(arguments, field, at, Axis, direction, direction * offset[Axis]);
    if (out.steps_left == 0) return read_from<Axis - 1>(inputs, field, out.end, offset);

    ghost_place place{field, Axis, direction, out.steps_left - 1, out.met_obstacle, out.end};
    slide_along_boundary<Axis>(arguments.grid, place, offset);
    return ghost(inputs, place, inside_boundary<Axis>{inputs, out.end, offset, direction});
  }

  template <class Inside>
  RHODES_INLINE static T ghost(const apply_inputs<Scheme>& inputs, const ghost_place& place,
                               const Inside& inside) {
    const int number = boundary_number(place.axis, place.direction, place.on_obstacle);
    const ghost_rule<T>& linear = rule(inputs.arguments, place.field, number, place.layer);
    if constexpr (has_ghost) {
      if (linear.kind == ghost_kind::custom) {
        const boundary_site<Scheme> wall(inputs.arguments.grid, place, inputs.time);
        return inputs.equations.template ghost<T>(ghost_site<Scheme, Inside>(wall, inside));
      }
    }
    return linear_ghost<Scheme>(inputs, place, linear, inside);
  }

  const apply_inputs<Scheme>& inputs_;
  triple at_;
};

template <class Scheme, int Apply, class Source>
RHODES_INLINE auto apply_cell(const apply_inputs<Scheme>& inputs, const Source& source,
                              const triple& at) {
  return call_apply<Scheme, Apply>(inputs.equations, source,
                                   cell_site<Scheme>(inputs.arguments.grid, at, inputs.time));
}

/// Of the noise in a cell. A solid one has none.
template <class Scheme>
RHODES_INLINE cell_value<Scheme> amplitude_in_cell(const apply_inputs<Scheme>& inputs,
                                                   const triple& at) {
  const auto& arguments = inputs.arguments;
  const index_t cell = arguments.grid.index(at);
  if (arguments.mask != nullptr && arguments.mask[cell] == cell_kind::solid) return {};
  return amplitude_at<typename Scheme::value_type>(
      inputs.equations,
      load_fields<cell_value<Scheme>>(inputs.values(0) + cell, arguments.grid.size, 0),
      cell_site<Scheme>(arguments.grid, at, inputs.time));
}

template <class Result, class T>
RHODES_INLINE Result result_in_solid(const apply_arguments<T>& arguments) {
  Result none;
  for (int k = 0; k < width<Result>; ++k) part(none, k) = arguments.in_solid;
  return none;
}

/// An apply's results at a cell that is solid or has a boundary in reach.
template <class Scheme, int Apply>
RHODES_OUT_OF_LINE __attribute__((flatten)) apply_value<Scheme, Apply> apply_at_boundary(
    apply_inputs<Scheme> inputs, triple at, cell_kind kind) {
  if (kind != cell_kind::solid)
    return apply_cell<Scheme, Apply>(inputs, bounded_source<Scheme>(inputs, at), at);
  return result_in_solid<apply_value<Scheme, Apply>>(inputs.arguments);
}

}  // namespace rhodes::detail
