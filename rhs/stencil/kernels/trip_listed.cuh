// The cells of a tile that have a boundary of `wall_kind::any` in reach. They lie together in a few
// threads' patches, so they are listed in shared memory, and all threads share them out.
#pragma once

#include <rhodes/rhs/stencil/kernels/trip_reductions.cuh>
#include <rhodes/rhs/stencil/linear_ghost.hpp>

namespace rhodes::detail {

/// The open cells ahead of each face of a cell, and whether an obstacle follows them.
struct free_paths {
  /// No read goes further, nor does a ghost's rule.
  static constexpr int longest = max_trip_radius;
  static_assert(longest >= max_ghost_terms - 1 && longest < 8);

  template <class Plan, class T>
  __device__ __forceinline__ static free_paths around(const trip_arguments<T>& arguments,
                                                      const triple& at) {
    const frame<T>& grid = arguments.grid;
    unsigned all = 0;
    RHODES_UNROLL
    for (int face = 0; face < 2 * Plan::scheme::dimensions; ++face) {
      const int axis = face / 2;
      const int room = face % 2 == 0 ? at[axis] : grid.cells[axis] - 1 - at[axis];
      const int to_side = (Plan::wall_axes >> axis & 1) != 0 ? min(room, longest) : longest;
      unsigned found = to_side;
      RHODES_UNROLL
      for (int steps = longest; steps > 0 && Plan::has_mask; --steps) {
        triple next = at;
        next[axis] = modulo(at[axis] + (face % 2 * 2 - 1) * steps, grid.cells[axis]);
        if ((arguments.mask[grid.index(next)] == cell_kind::solid) & (steps <= to_side))
          found = steps - 1 | 8;
      }
      all |= found << 4 * face;
    }
    return {all};
  }

  __device__ __forceinline__ int cells(int axis, int direction) const {
    return bits >> 4 * side_number(axis, direction) & 7;
  }
  __device__ __forceinline__ bool ends_at_obstacle(int axis, int direction) const {
    return (bits >> 4 * side_number(axis, direction) & 8) != 0;
  }

  unsigned bits;
};

/// As `bounded_source`, from a tile that shows all its fields. With corners there is no mask, so
/// the cell's own paths hold for its neighbours too.
template <class Plan>
struct listed_source {
  using T = typename Plan::value_type;
  static constexpr boundary_sight sight = boundary_sight::in_memory;

  __device__ __forceinline__ T read(int field, const triple& offset) const {
    if constexpr (Plan::scheme::corners)
      return read_from<Plan::section_axes - 1>(field, {}, offset);
    if constexpr (Plan::section_axes > 2) {
      if (offset[2] != 0) return read_from<2>(field, {}, {0, 0, offset[2]});
    }
    if constexpr (Plan::section_axes > 1) {
      if (offset[1] != 0) return read_from<1>(field, {}, {0, offset[1], 0});
    }
    return read_from<0>(field, {}, {offset[0], 0, 0});
  }

  __device__ __forceinline__ static T number(int slot) {
    return trip_reductions<Plan>::results()[slot];
  }

  __device__ __forceinline__ boundary_ahead<T> boundary_after(int field,
                                                              const boundary_query& asked) const {
    if (paths.cells(asked.axis, asked.direction) != asked.steps) return {};
    const ghost_rule<T>& found = rule(field, asked.axis, asked.direction, asked.layer);
    return {true, paths.ends_at_obstacle(asked.axis, asked.direction), found.pinned,
            found.terms > 1 ? &found : nullptr};
  }

  const trip_arguments<T>& arguments;
  const typename Plan::equations_type& equations;
  double time;
  triple at;
  triple in_tile;
  free_paths paths;

  __device__ __forceinline__ const ghost_rule<T>& rule(int field, int axis, int direction,
                                                       int layer) const {
    const int wall = boundary_number(axis, direction, paths.ends_at_obstacle(axis, direction));
    return arguments.rules[rule_number(field, wall, layer, Plan::radius)];
  }

  // It has come `way` along the axes after `Axis`.
  template <int Axis>
  __device__ __forceinline__ T read_from(int field, const triple& way, const triple& offset) const {
    if constexpr (Axis < 0) {
      return shown(field, way);
    } else {
      const int direction = offset[Axis] > 0 ? 1 : -1;
      const int free = paths.cells(Axis, direction);
      const int past = direction * offset[Axis] - free;
      if (offset[Axis] == 0 || past <= 0)
        return read_from<Axis - 1>(field, moved(way, Axis, offset[Axis]), offset);
      ghost_place place{field,
                        Axis,
                        direction,
                        past - 1,
                        paths.ends_at_obstacle(Axis, direction),
                        at + moved(way, Axis, direction * free)};
      RHODES_UNROLL
      for (int axis = 0; axis < Plan::section_axes; ++axis)
        place.beside[axis] = arguments.grid.wrapped(axis, place.beside[axis]);
      slide_along_boundary<Axis>(arguments.grid, place, offset);
      return linear_ghost<typename Plan::scheme>(
          *this, place, rule(field, Axis, direction, past - 1), [&](int /*field*/, int depth) {
            const int ahead = max(free - depth, -paths.cells(Axis, -direction));
            return read_from<Axis - 1>(field, moved(way, Axis, direction * ahead), offset);
          });
    }
  }

  __device__ __forceinline__ T shown(int field, const triple& way) const {
    unsigned thread = 0;
    triple in_patch{};
    RHODES_UNROLL
    for (int axis = Plan::section_axes - 1; axis >= 0; --axis) {
      const int threads = arguments.axes[axis].threads;
      const int cells = threads * Plan::patch(axis);
      // A tile may be narrower than the stencil along an axis that nothing reads.
      const unsigned to = way[axis] == 0
                              ? in_tile[axis]
                              : min<unsigned>(wrap(in_tile[axis] + way[axis], cells), cells - 1);
      thread = thread * threads + to / Plan::patch(axis);
      in_patch[axis] = to % Plan::patch(axis);
    }
    return dynamic_shared<
        T>()[(field * Plan::cells + Plan::number_in_patch(in_patch)) * Plan::threads + thread];
  }
};

template <class Plan>
class listed_cells {
 public:
  using T = typename Plan::value_type;

  /// All threads call this.
  __device__ __forceinline__ static void list(const trip_arguments<T>& arguments,
                                              const tile_place<Plan>& tile,
                                              const cell_marks<Plan::cells>& marks) {
    if (threadIdx.x == 0) count() = 0;
    __syncthreads();
    Plan::for_each_cell([&](int cell) {
      if (marks.has(cell, marks.listed))
        entries()[atomicAdd(&count(), 1)].place = cell * Plan::threads + threadIdx.x;
    });
    __syncthreads();
    RHODES_ROLLED
    for (int i = threadIdx.x; i < count(); i += blockDim.x) {
      entries()[i].paths = free_paths::around<Plan>(
          arguments, in_grid(arguments, tile.origin + in_tile(arguments, entries()[i].place)));
    }
  }

  /// From the first array of shown values to the second.
  template <int Apply>
  __device__ __forceinline__ static void apply(const trip_arguments<T>& arguments,
                                               const typename Plan::equations_type& equations,
                                               const triple& origin, double time) {
    RHODES_ROLLED
    for (int i = threadIdx.x; i < count(); i += blockDim.x)
      apply_at<Apply>(arguments, equations, origin, time, entries()[i]);
  }

  __device__ __forceinline__ static T& result(int number, int place) {
    return dynamic_shared<T>()[Plan::shown_values + number * Plan::cells * Plan::threads + place];
  }

 private:
  struct entry {
    int place;  ///< Among a field's shown values.
    free_paths paths;
  };

  __device__ __forceinline__ static int& count() {
    return *reinterpret_cast<int*>(dynamic_shared<T>() + 2 * Plan::shown_values);
  }
  __device__ __forceinline__ static entry* entries() {
    return reinterpret_cast<entry*>(&count() + 2);
  }

  __device__ __forceinline__ static triple in_tile(const trip_arguments<T>& arguments, int place) {
    const unsigned thread = place % Plan::threads;
    const unsigned row = Plan::section_axes > 1 ? thread / arguments.axes[0].threads : 0;
    const unsigned z = Plan::section_axes > 2 ? row / arguments.axes[1].threads : 0;
    const int x = thread - row * arguments.axes[0].threads;
    const int y = row - z * arguments.axes[1].threads;
    return Plan::in_patch(place / Plan::threads) +
           triple{x * Plan::patch(0), y * Plan::patch(1), static_cast<int>(z) * Plan::patch(2)};
  }
  __device__ __forceinline__ static triple in_grid(const trip_arguments<T>& arguments,
                                                   const triple& at) {
    const auto along = [&](int axis) {
      return axis < Plan::section_axes ? modulo(at[axis], arguments.grid.cells[axis]) : 0;
    };
    return {along(0), along(1), along(2)};
  }

  template <int Apply>
  __device__ __noinline__ static void apply_at(const trip_arguments<T>& arguments,
                                               const typename Plan::equations_type& equations,
                                               triple origin, double time, entry own) {
    using scheme = typename Plan::scheme;
    const triple within = in_tile(arguments, own.place);
    const triple at = in_grid(arguments, origin + within);
    auto found = call_apply<scheme, Apply>(
        equations, listed_source<Plan>{arguments, equations, time, at, within, own.paths},
        cell_site<scheme, reading::beside>(arguments.grid,
                                           tile_place<Plan>::as_site(arguments.grid, at), time,
                                           arguments.grid.padded_index(at)));
    RHODES_UNROLL
    for (int k = 0; k < width<decltype(found)>; ++k) result(k, own.place) = part(found, k);
  }
};

}  // namespace rhodes::detail
