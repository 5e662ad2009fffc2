// What a thread of `streaming_kernel` or `tile_kernel` keeps in registers for one evaluation, and
// how the equations read it.
#pragma once

#include <rhodes/rhs/stencil/kernel_arguments.hpp>
#include <rhodes/rhs/stencil/passes.hpp>
#include <rhodes/rhs/stencil/tuning.hpp>

namespace rhodes::detail {

/// The constants of one kernel. `Shape::value` is a `block_shape`.
template <class Scheme, class Shape>
struct block_plan {
  using scheme = Scheme;
  using value_type = typename Scheme::value_type;
  static constexpr int fields = count_fields<typename Scheme::equations_type>;
  static constexpr int radius = Scheme::radius;

  static constexpr int stages = Shape::value.stages;
  static constexpr int levels = Shape::value.levels;
  static constexpr int columns = Shape::value.columns;
  static constexpr int rows = Shape::value.rows;
  static constexpr int warps = Shape::value.warps;
  static constexpr int blocks = Shape::value.blocks;
  static constexpr int prefetch = Shape::value.prefetch;
  static constexpr int unroll = Shape::value.unroll;
  static constexpr bool is_noisy = Shape::value.is_noisy;

  static constexpr block_layout layout{Shape::value, Scheme::dimensions, fields, radius};
  static constexpr int streaming_axis = layout.streaming_axis;
  static constexpr bool has_rows = layout.has_rows;
  static constexpr int lag = layout.lag;
  static constexpr int halo = layout.halo;
  static constexpr int slots = layout.slots;
  static constexpr int ring_values = layout.ring_values;
  static constexpr int shared_values = layout.ring_values + layout.exchange_values;  ///< Of a warp.
};

/// A thread's share of one plane.
template <class Plan>
struct thread_patch {
  vec<typename Plan::value_type, Plan::columns> rows[Plan::fields][Plan::rows];
};

template <class Plan, class Body>
__device__ __forceinline__ void for_each_row(const Body& body) {
  RHODES_UNROLL
  for (int field = 0; field < Plan::fields; ++field) {
    RHODES_UNROLL
    for (int row = 0; row < Plan::rows; ++row) body(field, row);
  }
}

/// The planes that one level's stencil covers. What the equations never read takes no register.
template <class Plan>
class level_window {
 public:
  using T = typename Plan::value_type;

  /// The plane whose rows `take_in` widens by the neighbouring threads' columns.
  static constexpr int widened_plane = Plan::scheme::corners ? Plan::lag : 0;

  __device__ __forceinline__ void take_in(const thread_patch<Plan>& newest) {
    for_each_row<Plan>([&](int f, int r) {
      RHODES_UNROLL
      for (int p = 0; p < 2 * lag; ++p) planes_[p][f][r] = planes_[p + 1][f][r];
      RHODES_UNROLL
      for (int c = 0; c < columns; ++c) planes_[2 * lag][f][r][radius + c] = newest.rows[f][r][c];
      widen(planes_[lag + widened_plane][f][r]);
    });
  }

  /// `place` counts from the middle.
  __device__ __forceinline__ thread_patch<Plan> plane(int place) const {
    thread_patch<Plan> values;
    for_each_row<Plan>([&](int f, int r) { values.rows[f][r] = own(planes_[lag + place][f][r]); });
    return values;
  }

  /// Shows the neighbouring warps the outer rows of what the next `take_in` makes the middle.
  __device__ __forceinline__ static void publish(const thread_patch<Plan>& shown, T* exchange) {
    for_each_row<Plan>([&](int f, int r) {
      const own_row& values = shown.rows[f][r];
      if (r < radius) store_packed(exchange + shown_at(f, r), 0, values);
      if (r >= rows - radius)
        store_packed(exchange + shown_at(f, r - rows + 2 * radius), 0, values);
    });
  }

  /// Takes the rows that the warps below and above have published.
  __device__ __forceinline__ void borrow(const T* below, const T* above) {
    RHODES_UNROLL
    for (int f = 0; f < Plan::fields; ++f) {
      RHODES_UNROLL
      for (int k = 0; k < radius; ++k) {
        borrowed_[f][k] = load_packed<own_row>(below + shown_at(f, radius + k), 0);
        borrowed_[f][radius + k] = load_packed<own_row>(above + shown_at(f, k), 0);
      }
    }
  }

  /// `place` counts from the thread's first cell in the middle plane.
  __device__ __forceinline__ T& at(int field, const triple& place) {
    const int row = Plan::has_rows ? place[1] : 0;
    if (row < 0) return borrowed_[field][radius + row][place[0]];
    if (row >= rows) return borrowed_[field][radius + row - rows][place[0]];
    return planes_[lag + place[Plan::streaming_axis]][field][row][radius + place[0]];
  }

 private:
  static constexpr int radius = Plan::radius;
  static constexpr int lag = Plan::lag;
  static constexpr int columns = Plan::columns;
  static constexpr int rows = Plan::rows;
  using own_row = vec<T, columns>;
  using wide_row = vec<T, columns + 2 * radius>;

  __device__ __forceinline__ static int shown_at(int field, int row) {
    return (field * 2 * radius + row) * warp_lanes * columns;
  }

  __device__ __forceinline__ static own_row own(const wide_row& row) {
    own_row values;
    RHODES_UNROLL
    for (int c = 0; c < columns; ++c) values[c] = row[radius + c];
    return values;
  }

  __device__ __forceinline__ static void widen(wide_row& row) {
    RHODES_UNROLL
    for (int k = 0; k < radius; ++k) {
      const int lanes = k / columns + 1;
      row[radius - 1 - k] = __shfl_up_sync(~0U, row[radius + columns - 1 - k % columns], lanes);
      row[radius + columns + k] = __shfl_down_sync(~0U, row[radius + k % columns], lanes);
    }
  }

  wide_row planes_[2 * lag + 1][Plan::fields][rows];
  own_row borrowed_[Plan::fields][2 * radius];
};

/// The fields around one of a thread's cells, which is `cell` of the grid.
template <class Plan, bool MayHaveWalls>
struct window_source {
  using T = typename Plan::value_type;
  static constexpr boundary_sight sight =
      MayHaveWalls ? boundary_sight::in_registers : boundary_sight::none;

  __device__ __forceinline__ auto read(int field, const triple& offset) const {
    return window.at(field, place + offset);
  }
  __device__ __forceinline__ boundary_ahead<T> boundary_after(int field,
                                                              const boundary_query& asked) const {
    const int wall = side_number(asked.axis, asked.direction);
    const T pinned = pinned_by(arguments.mirrors[field][wall][asked.layer].of_mirror);
    const bool is_there =
        cell[asked.axis] + asked.direction * asked.steps == arguments.boundary_cell[wall];
    return {is_there, false, is_there ? pinned : 0};
  }

  level_window<Plan>& window;
  triple place;
  triple cell;
  const block_arguments<T>& arguments;
};

}  // namespace rhodes::detail
