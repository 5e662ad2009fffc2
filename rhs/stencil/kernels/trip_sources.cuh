// How the equations read a thread's patch in `trip_kernel`.
#pragma once

#include <rhodes/rhs/stencil/kernels/trip_reductions.cuh>

namespace rhodes::detail {

/// The fields that are in shared memory for an apply, one after another.
template <class Plan, int Apply>
inline constexpr field_set shown_fields =
    Plan::walls == wall_kind::any && Plan::form.spreading[Apply] != 0
        ? ~field_set{0} >> (max_trip_fields - applies<typename Plan::equations_type>::fields(Apply))
        : Plan::form.spreading[Apply];

/// For one of a thread's cells. It makes a single layer of ghosts as it reads them.
template <class Plan, int Apply>
struct patch_source {
  using T = typename Plan::value_type;
  static constexpr bool makes_ghosts =
      Plan::walls == wall_kind::insulated || Plan::walls == wall_kind::mirrors;
  static constexpr boundary_sight sight =
      makes_ghosts ? boundary_sight::in_registers : boundary_sight::none;

  __device__ __forceinline__ T read(int field, const triple& offset) const {
    const T own = planes[0][field][cell];
    if (axes_of(offset) == 0) return own;
    if (!has_field(shown_fields<Plan, Apply>, field)) return not_a_number<T>();
    T value = stored(field, offset);
    if constexpr (makes_ghosts) {
      const int face = side_number(offset[0] != 0   ? 0
                                   : offset[1] != 0 ? 1
                                                    : 2,
                                   offset[0] + offset[1] + offset[2]);
      if constexpr (Plan::walls == wall_kind::insulated)
        return is_obstacle(face) | is_side(face) ? own : value;
      if (is_obstacle(face)) value = mirror(field, obstacle)[0] * own + mirror(field, obstacle)[1];
      if (is_side(face)) value = mirror(field, face)[0] * own + mirror(field, face)[1];
    }
    return value;
  }

  __device__ __forceinline__ static T number(int slot) {
    return trip_reductions<Plan>::results()[slot];
  }

  __device__ __forceinline__ boundary_ahead<T> boundary_after(int field,
                                                              const boundary_query& asked) const {
    const int face = side_number(asked.axis, asked.direction);
    if (asked.steps != 0 || !has_field(spreading, field)) return {};
    const auto pinned = [&](int wall) {
      return Plan::walls == wall_kind::mirrors ? pinned_by(mirror(field, wall)[0]) : 0;
    };
    if (is_side(face)) return {true, false, pinned(face)};
    if (is_obstacle(face)) return {true, true, pinned(obstacle)};
    return {};
  }

  const trip_arguments<T>& arguments;
  const tile_place<Plan>& place;
  /// Its own, amid those that a streaming tile has in reach.
  const T (*planes)[Plan::all_fields][Plan::cells];
  cell_marks<Plan::cells> marks;
  const T* shown;
  int cell;
  triple at;

  static constexpr int obstacle = static_cast<int>(side::obstacle);
  static constexpr field_set spreading = Plan::form.all_spreading();

  __device__ __forceinline__ T stored(int field, const triple& offset) const {
    if constexpr (Plan::streams) {
      if (const int ahead = offset[Plan::section_axes]; ahead != 0)
        return planes[ahead][field][cell];
    }
    triple to = Plan::in_patch(cell) + offset;
    const auto is_within = [&](int axis) { return to[axis] >= 0 && to[axis] < Plan::patch(axis); };
    if (is_within(0) && is_within(1) && is_within(2))
      return planes[0][field][Plan::number_in_patch(to)];
    const T* const other = shown + place.thread_at(to);
    return other[(rank_in(shown_fields<Plan, Apply>, field) * Plan::cells +
                  Plan::number_in_patch(to)) *
                 Plan::threads];
  }

  __device__ __forceinline__ bool is_obstacle(int face) const {
    return Plan::has_mask && marks.has(cell, face);
  }
  __device__ __forceinline__ bool is_side(int face) const {
    const int axis = face / 2;
    if ((Plan::wall_axes >> axis & 1) == 0) return false;
    if (face % 2 == 1) return at[axis] == arguments.grid.cells[axis] - 1;
    // The first tile starts at the wall, and no other needs the cell there.
    return Plan::in_patch(cell)[axis] == 0 && at[axis] == 0;
  }
  __device__ __forceinline__ const T* mirror(int field, int wall) const {
    return arguments.mirrors[rank_in(spreading, field)][wall];
  }
};

}  // namespace rhodes::detail
