// A whole Runge-Kutta step, or several Euler steps, in one trip through memory.
//
// A warp (in three dimensions, a block) owns a cross-section of the grid and marches along the
// slowest axis. Each evaluation is a level, which runs `radius` planes behind the one before it and
// keeps its last planes in registers. A thread owns a few columns and rows of every plane. It gets
// its neighbours along x by shuffles, and along y from shared memory. Each level spoils a rim of
// the cross-section, so cross-sections overlap, and only their middles are stored. The start of the
// step arrives through a ring in shared memory, some planes ahead of its use.
#pragma once

#include <rhodes/rhs/stencil/kernels/march_walls.cuh>

#include <cooperative_groups.h>
#include <cuda_pipeline_primitives.h>

namespace rhodes::detail {

/// A predicated store, where the compiler would branch around the sums that it needs.
template <class T, int Count>
__device__ __forceinline__ void store_if(bool wanted, T* to, const vec<T, Count>& values) {
#define RHODES_STORE_IF(instruction, ...) \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global." instruction "; }" ::"r"(int{wanted}), "l"(to + i), __VA_ARGS__)
  constexpr int per_store = Count * sizeof(T) > 16 ? 16 / sizeof(T) : Count;
  RHODES_UNROLL
  for (int i = 0; i < Count; i += per_store) {
    const T* from = &values[i];
    if constexpr (sizeof(T) == 8 && per_store == 1)
      RHODES_STORE_IF("f64 [%1], %2", "d"(from[0]));
    else if constexpr (sizeof(T) == 8)
      RHODES_STORE_IF("v2.f64 [%1], {%2, %3}", "d"(from[0]), "d"(from[1]));
    else if constexpr (per_store == 1)
      RHODES_STORE_IF("f32 [%1], %2", "f"(from[0]));
    else if constexpr (per_store == 2)
      RHODES_STORE_IF("v2.f32 [%1], {%2, %3}", "f"(from[0]), "f"(from[1]));
    else
      RHODES_STORE_IF("v4.f32 [%1], {%2, %3, %4, %5}", "f"(from[0]), "f"(from[1]), "f"(from[2]), "f"(from[3]));
  }
#undef RHODES_STORE_IF
}

template <class Plan>
class marcher {
 public:
  using T = typename Plan::value_type;
  using equations_type = typename Plan::scheme::equations_type;

  __device__ __forceinline__ marcher(const march_arguments<T>& arguments,
                                     const equations_type& equations, int warp_number, int item, int trip)
      : arguments_(arguments),
        equations_(equations),
        guard_{arguments.guard, nullptr, arguments.first_step + trip * arguments.steps_per_trip},
        from_(trip % 2 == 0 ? arguments.from : arguments.to),
        target_(trip % 2 == 0 ? arguments.to : arguments.from), warp_(warp_number) {
    const frame<T>& grid = arguments.grid;
    const int section = item % (arguments.strips * arguments.bands);
    const int left = section % arguments.strips * Plan::strip - Plan::halo_x;
    const int bottom = section / arguments.strips * Plan::band - Plan::halo;
    x_ = left + lane() * columns;
    y_ = dimensions == 3 ? bottom + warp() * rows : 0;
    at_wall_ = meets_wall(0, left, warp_lanes * columns) ||
               (dimensions == 3 && meets_wall(1, bottom, Plan::warps * rows));
    const bool in_strip = x_ >= left + Plan::halo_x && x_ < left + Plan::halo_x + Plan::strip;
    RHODES_UNROLL
    for (int r = 0; r < rows; ++r) {
      const int y = y_ + r;
      const bool in_band = y >= bottom + Plan::halo && y < min(bottom + Plan::halo + Plan::band, grid.cells[1]);
      stored_columns_[r] = in_strip && (dimensions < 3 || in_band) ? grid.cells[0] - x_ : 0;
      row_[r] = dimensions == 3 ? modulo(y, grid.cells[1]) : 0;
    }
    RHODES_UNROLL
    for (int c = 0; c < columns; ++c) {
      column_[c] = modulo(x_ + c, grid.cells[0]);
      fetched_column_[c] = modulo(left + lane() + c * warp_lanes, grid.cells[0]);
    }

    first_plane_ = item / (arguments.strips * arguments.bands) * arguments.chunk_planes;
    end_plane_ = min(first_plane_ + arguments.chunk_planes, planes());
    plane_ = first_plane_ - Plan::halo;
    if (dimensions > 1 && !grid.wraps[march_axis]) plane_ = max(plane_, 0);
    fetched_plane_ = wrapped_plane_ = modulo(plane_, planes());
    source_ = from_ + fetched_plane_ * grid.stride[march_axis];
    target_ += (plane_ - Plan::halo) * grid.stride[march_axis] + x_;
  }

  /// Returns false if an earlier trip has halted the run.
  __device__ __forceinline__ bool run() {
    const bool was_halted = guard_.halted();
    bound_ = static_cast<T>(guard_.state->bound);
    __syncwarp();
    RHODES_UNROLL
    for (int slot = 0; slot < Plan::prefetch; ++slot) fetch(slot);
    const bool halted = __any_sync(~0U, was_halted);
    const int end = halted ? plane_ : end_plane_ + Plan::halo;
    while (plane_ < end) {
      if (needs_all_checks()) {
        advance<checks::all>();
      } else if (at_wall_) {
        advance_while_clear<checks::section>(end);
      } else {
        advance_while_clear<checks::none>(end);
      }
    }
    __pipeline_wait_prior(0);
    if constexpr (dimensions == 3) __syncthreads();
    if (outside_ != 0) guard_.halt();
    return !halted;
  }

 private:
  static constexpr int dimensions = Plan::scheme::dimensions;
  static constexpr int march_axis = Plan::march_axis;
  static constexpr int fields = Plan::fields;
  static constexpr int columns = Plan::columns;
  static constexpr int rows = Plan::rows;
  static constexpr int lag = Plan::lag;
  static constexpr int stages = Plan::stages;
  using patch = march_patch<Plan>;
  using window = march_window<Plan>;

  __device__ __forceinline__ static int lane() { return threadIdx.x % warp_lanes; }
  __device__ __forceinline__ int warp() const { return warp_; }
  __device__ __forceinline__ int planes() const { return arguments_.grid.cells[march_axis]; }
  __device__ __forceinline__ int after(int plane) const {
    return plane + 1 == planes() ? 0 : plane + 1;
  }

  __device__ __forceinline__ bool meets_wall(int axis, int first, int count) const {
    const frame<T>& grid = arguments_.grid;
    return !grid.wraps[axis] &&
           (first < Plan::radius || first + count > grid.cells[axis] - Plan::radius);
  }

  // For any of the next `unroll` planes, at any level.
  __device__ __forceinline__ bool needs_all_checks() const {
    return arguments_.has_arrays || (dimensions > 1 && meets_wall(march_axis, plane_ - Plan::halo,
                                                                  Plan::halo - lag + Plan::unroll));
  }

  __device__ __forceinline__ T* ring_row(int slot, int field, int row) const {
    return dynamic_shared<T>() + warp() * Plan::ring_values +
           ((slot * fields + field) * rows + row) * warp_lanes * columns;
  }

  // Lanes fetch neighbouring values, whatever the alignment, and read back their own columns.
  __device__ __forceinline__ void fetch(int slot) {
    const frame<T>& grid = arguments_.grid;
    RHODES_UNROLL
    for (int f = 0; f < fields; ++f) {
      RHODES_UNROLL
      for (int r = 0; r < rows; ++r) {
        RHODES_UNROLL
        for (int c = 0; c < columns; ++c) {
          __pipeline_memcpy_async(
              ring_row(slot, f, r) + lane() + c * warp_lanes,
              source_ + f * grid.size + (row_[r] * grid.cells[0] + fetched_column_[c]), sizeof(T));
        }
      }
    }
    __pipeline_commit();
    fetched_plane_ = after(fetched_plane_);
    source_ = fetched_plane_ == 0 ? from_ : source_ + grid.stride[march_axis];
  }

  __device__ __forceinline__ int slot_behind(int planes_back) const {
    if constexpr ((Plan::slots & (Plan::slots - 1)) == 0)
      return (slot_ - planes_back) & (Plan::slots - 1);
    return slot_ >= planes_back ? slot_ - planes_back : slot_ - planes_back + Plan::slots;
  }

  __device__ __forceinline__ patch from_ring(int planes_back) const {
    patch values;
    for_each_row<Plan>([&](int f, int r) {
      values.rows[f][r] =
          load_packed<vec<T, columns>>(ring_row(slot_behind(planes_back), f, r), lane());
    });
    return values;
  }

  template <checks Checks>
  __device__ __forceinline__ void advance_while_clear(int end) {
    do {
      RHODES_UNROLL
      for (int turn = 0; turn < Plan::unroll; ++turn) advance<Checks>();
    } while (plane_ < end && !needs_all_checks());
  }

  // Takes in one plane, moves every level on by one, and stores what the last has finished.
  template <checks Checks>
  __device__ __forceinline__ void advance() {
    if constexpr (dimensions == 3) {
      RHODES_UNROLL
      for (int level = 0; level < Plan::levels; ++level) windows_[level].publish(exchange(level, warp()));
    }
    __pipeline_wait_prior(Plan::prefetch - 1);
    if constexpr (dimensions == 3)
      __syncthreads();
    else
      __syncwarp();
    if constexpr (dimensions > 1) fetch(slot_behind(Plan::slots - Plan::prefetch));

    patch newest = from_ring(0);
    patch sum{};
    int wrapped = wrapped_plane_;
    RHODES_UNROLL
    for (int level = 0; level < Plan::levels; ++level) {
      wrapped += wrapped < lag ? planes() - lag : -lag;
      windows_[level].take_in(newest);
      if constexpr (dimensions == 3) {
        windows_[level].borrow(exchange(level, max(warp() - 1, 0)), exchange(level, min(warp() + 1, Plan::warps - 1)));
      }
      const patch slope = slopes<Checks>(level, wrapped);
      const patch start =
          stages == 1 || level == 0 ? windows_[level].middle() : from_ring((level + 1) * lag);
      const chain_link<T> link = arguments_.chain[level];
      if (stages > 1 && level > 0) sum = sums_[level - 1].exchange(sum);
      for_each_row<Plan>([&](int f, int r) {
        const vec<T, columns> change = link.to_sum * slope.rows[f][r];
        sum.rows[f][r] = stages == 1 || level == 0 ? change : sum.rows[f][r] + change;
        newest.rows[f][r] =
            start.rows[f][r] +
            ((level + 1) % stages == 0 ? sum.rows[f][r] : link.to_next * slope.rows[f][r]);
      });
    }
    store(newest);
    ++plane_;
    wrapped_plane_ = after(wrapped_plane_);
    slot_ = slot_behind(Plan::slots - 1);
  }

  // Planes alternate between two copies, so one barrier serves.
  __device__ __forceinline__ T* exchange(int level, int owner) const {
    constexpr int per_level = Plan::exchange_values / (2 * Plan::levels);
    return dynamic_shared<T>() + Plan::warps * Plan::ring_values + owner * Plan::exchange_values +
           ((plane_ & 1) * Plan::levels + level) * per_level + lane() * columns;
  }

  template <checks Checks>
  __device__ __forceinline__ patch slopes(int level, int wrapped) {
    using site = cell_site<typename Plan::scheme, Checks == checks::all>;
    const double time = arguments_.clock.at(guard_.ahead, arguments_.fractions[level]);
    if constexpr (Checks != checks::none) {
      const march_walls<Plan> walls{arguments_, equations_, windows_[level],
                                    moved({x_, y_, 0}, march_axis, plane_ - (level + 1) * lag), time};
      walls.mirror_section();
      if constexpr (Checks == checks::all && dimensions > 1) walls.mirror_ends();
    }
    patch slope;
    RHODES_UNROLL
    for (int r = 0; r < rows; ++r) {
      RHODES_UNROLL
      for (int c = 0; c < columns; ++c) {
        const triple cell = moved({column_[c], row_[r], 0}, march_axis, wrapped);
        auto value = call_sweep<typename Plan::scheme, 0>(
            equations_, window_source<Plan>{windows_[level], {c, r, 0}}, site(arguments_.grid, cell, time));
        RHODES_UNROLL
        for (int f = 0; f < fields; ++f) slope.rows[f][r][c] = part(value, f);
      }
    }
    return slope;
  }

  // It has no branch, so that the work on one plane can overlap that on the next.
  __device__ __forceinline__ void store(const patch& result) {
    const frame<T>& grid = arguments_.grid;
    const int plane = plane_ - Plan::halo;
    const bool in_chunk = plane >= first_plane_ && plane < end_plane_;
    for_each_row<Plan>([&](int f, int r) {
      T* const row = target_ + f * grid.size + row_[r] * grid.cells[0];
      const int count = in_chunk ? stored_columns_[r] : 0;
      const bool packs = columns > 1 && arguments_.aligned;
      store_if(packs && count > 0, row, result.rows[f][r]);
      RHODES_UNROLL
      for (int c = 0; c < columns; ++c) {
        store_if(!packs && c < count, row + c, vec<T, 1>{result.rows[f][r][c]});
        outside_ = (c < count) & exceeds(result.rows[f][r][c], bound_) ? 1 : outside_;
      }
    });
    target_ += grid.stride[march_axis];
  }

  const march_arguments<T>& arguments_;
  const equations_type& equations_;
  step_guard guard_;
  const T* from_;
  const T* source_;  // The plane to fetch next.
  T* target_;        // The thread's first column in the plane to finish next.
  int warp_;
  T bound_;
  int outside_ = 0;

  // The thread's first cell, which may lie outside the grid, and its cells wrapped into it.
  int x_;
  int y_;
  int column_[columns];
  int row_[rows];
  int fetched_column_[columns];
  int stored_columns_[rows];
  bool at_wall_;

  int first_plane_;
  int end_plane_;
  int plane_;  // The newest.
  int wrapped_plane_;
  int fetched_plane_;
  int slot_ = 0;

  window windows_[Plan::levels]{};
  delay_line<patch, lag> sums_[stages > 1 ? stages - 1 : 1]{};
};

template <class Plan, class T, class Equations>
__global__ void __launch_bounds__(Plan::warps* warp_lanes, Plan::blocks)
    march_kernel(const __grid_constant__ march_arguments<T> arguments,
                 const __grid_constant__ Equations equations) {
  constexpr int teams = Plan::scheme::dimensions == 3 ? 1 : Plan::warps;
  // The shuffle tells the compiler that a warp's lanes agree.
  const int warp = __shfl_sync(~0U, threadIdx.x / warp_lanes, 0);
  const int item = blockIdx.x * teams + (teams == 1 ? 0 : warp);
  for (int trip = 0; trip < arguments.trips; ++trip) {
    if (trip > 0) cooperative_groups::this_grid().sync();
    const step_guard guard{arguments.guard, nullptr,
                           arguments.first_step + trip * arguments.steps_per_trip};
    const bool goes_on = item < arguments.items
                             ? marcher<Plan>(arguments, equations, warp, item, trip).run()
                             : !__any_sync(~0U, guard.halted());
    if (!goes_on) return;
  }
}

}  // namespace rhodes::detail
