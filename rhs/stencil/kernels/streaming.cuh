// A whole Runge-Kutta step, or several Euler steps, in one temporal block through a grid of any
// size.
//
// A section streams along the slowest axis. Each evaluation is a level, which runs `radius` planes
// behind the one before it and keeps its last planes in registers. The start of the step arrives
// through a ring in shared memory, some planes ahead of its use.
#pragma once

#include <rhodes/rhs/stencil/kernels/patch_noise.cuh>

#include <cuda_pipeline_primitives.h>

namespace rhodes::detail {

template <class Plan>
class streamer {
 public:
  using T = typename Plan::value_type;

  __device__ __forceinline__ streamer(const block_arguments<T>& arguments,
                                      const typename section<Plan>::equations_type& equations,
                                      const temporal_block<T>& way, int item, int warp)
      : arguments_(arguments),
        own_(arguments, equations, item % (arguments.strips * arguments.bands), warp),
        temporal_block_(way) {
    const frame<T>& grid = arguments_.grid;
    RHODES_UNROLL
    for (int c = 0; c < columns; ++c)
      fetched_column_[c] = modulo(own_.left + lane_in_warp() + c * warp_lanes, grid.cells[0]);
    first_plane_ = item / (arguments.strips * arguments.bands) * arguments_.chunk_planes;
    end_plane_ = min(first_plane_ + arguments_.chunk_planes, planes());
    plane_ = first_plane_ - Plan::halo;
    if (!grid.wraps[streaming_axis]) plane_ = max(plane_, 0);
    fetched_plane_ = wrapped_plane_ = modulo(plane_, planes());
    source_ = way.from + fetched_plane_ * grid.stride[streaming_axis];
    target_ = way.to + (plane_ - Plan::halo) * grid.stride[streaming_axis];
    at_boundary_ = own_.at_boundary(0);
    // All warps of a block must meet at the same barrier.
    if constexpr (Plan::has_rows)
      at_boundary_ = __syncthreads_or(at_boundary_ || own_.at_boundary(1)) != 0;
  }

  __device__ __forceinline__ void run() {
    __syncwarp();
    RHODES_UNROLL
    for (int slot = 0; slot < Plan::prefetch; ++slot) fetch(slot);
    series_.begin_step(own_.equations, Plan::levels,
                       [&](int /*later*/, int level) { return time_of(level); });
    const int end = temporal_block_.halted() ? plane_ : end_plane_ + Plan::halo;
    while (plane_ < end) {
      if (needs_all_checks()) {
        advance<checks::all>();
      } else if (at_boundary_) {
        if constexpr (!Plan::is_noisy) advance_while_clear<checks::section, 1>(end);
      } else {
        advance_while_clear<checks::none, Plan::unroll>(end);
      }
    }
    __pipeline_wait_prior(0);
    if (outside_ != 0) temporal_block_.guard.halt();
  }

 private:
  static constexpr int streaming_axis = Plan::streaming_axis;
  static constexpr int columns = Plan::columns;
  static constexpr int lag = Plan::lag;
  static constexpr int stages = Plan::stages;
  using patch = thread_patch<Plan>;
  using window = level_window<Plan>;

  /// What a plane must look out for: nothing, the boundaries of the section, or also those across
  /// the streaming kernel and `per_cell` arrays.
  enum class checks { none, section, all };

  __device__ __forceinline__ int planes() const { return arguments_.grid.cells[streaming_axis]; }
  __device__ __forceinline__ double time_of(int level) const {
    return arguments_.clock.at(temporal_block_.guard.ahead, arguments_.fractions[level]);
  }
  __device__ __forceinline__ int after(int plane) const {
    return plane + 1 == planes() ? 0 : plane + 1;
  }

  // For any of the next `unroll` planes, at any level. With noise, a third copy of the levels would
  // cost more to compile than it saves.
  __device__ __forceinline__ bool needs_all_checks() const {
    return arguments_.has_arrays ||
           (Plan::is_noisy && (at_boundary_ || !arguments_.shares_draws)) ||
           own_.meets_boundary(streaming_axis, plane_ - Plan::halo,
                               Plan::halo - lag + Plan::unroll);
  }

  __device__ __forceinline__ T* ring_row(int slot, int field, int row) const {
    constexpr int per_row = warp_lanes * columns;
    // With the constant last, NVRTC's 64-bit addresses fold it into the instruction.
    return dynamic_shared<T>() +
           (own_.warp * Plan::shared_values + slot * Plan::fields * Plan::rows * per_row) +
           (field * Plan::rows + row) * per_row;
  }

  // Lanes fetch neighbouring values, whatever the alignment, and read back their own columns.
  __device__ __forceinline__ void fetch(int slot) {
    const frame<T>& grid = arguments_.grid;
    for_each_row<Plan>([&](int f, int r) {
      RHODES_UNROLL
      for (int c = 0; c < columns; ++c) {
        __pipeline_memcpy_async(
            ring_row(slot, f, r) + lane_in_warp() + c * warp_lanes,
            source_ + f * grid.size + (own_.row[r] * grid.cells[0] + fetched_column_[c]),
            sizeof(T));
      }
    });
    __pipeline_commit();
    fetched_plane_ = after(fetched_plane_);
    source_ = fetched_plane_ == 0 ? temporal_block_.from : source_ + grid.stride[streaming_axis];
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
          load_packed<vec<T, columns>>(ring_row(slot_behind(planes_back), f, r), lane_in_warp());
    });
    return values;
  }

  template <checks Checks, int Unroll>
  __device__ __forceinline__ void advance_while_clear(int end) {
    do {
      RHODES_UNROLL
      for (int turn = 0; turn < Unroll; ++turn) advance<Checks>();
    } while (plane_ < end && !needs_all_checks());
  }

  // Takes in one plane, moves every level on by one, and stores what the last has finished.
  template <checks Checks>
  __device__ __forceinline__ void advance() {
    const int first_copy = (plane_ & 1) * Plan::levels;
    if constexpr (Plan::has_rows) {
      RHODES_UNROLL
      for (int level = 0; level < Plan::levels; ++level)
        window::publish(windows_[level].plane(1), own_.exchange(first_copy, own_.warp, level));
    }
    __pipeline_wait_prior(Plan::prefetch - 1);
    if constexpr (Plan::has_rows)
      __syncthreads();
    else
      __syncwarp();
    fetch(slot_behind(Plan::slots - Plan::prefetch));

    patch newest = from_ring(0);
    patch sum{};
    int wrapped = wrapped_plane_;
    RHODES_UNROLL
    for (int level = 0; level < Plan::levels; ++level) {
      const double time = time_of(level);
      const auto& now = series_.at(own_.equations, level);
      window& seen = windows_[level];
      seen.take_in(newest);
      own_.borrow_rows(seen, first_copy, level);
      const window_boundaries<Plan> walls = own_.walls(now, seen, plane_ - (level + 1) * lag, time);
      if constexpr (Checks != checks::none) walls.mirror_columns();
      if constexpr (Checks != checks::none && Plan::has_rows) walls.mirror_rows();
      if constexpr (Checks == checks::all) walls.mirror_ends();
      wrapped += wrapped < lag ? planes() - lag : -lag;
      constexpr bool may_have_arrays = Checks == checks::all;
      patch dxdt = own_.template derivatives < Checks != checks::none,
            may_have_arrays > (now, seen, wrapped, time);
      if constexpr (Plan::is_noisy) {
        patch_noise<Plan>(own_, temporal_block_.guard.ahead + arguments_.steps_ahead[level],
                          wrapped)
            .template add<may_have_arrays>(time, seen.plane(0), dxdt);
      }
      const int stage = level % stages;
      if (stage > 0) sum = sums_[stage - 1].exchange(sum);
      newest =
          follow_subdiagonal(arguments_.subdiagonal[level], stage,
                             stage == 0 ? seen.plane(0) : from_ring((level + 1) * lag), dxdt, sum);
    }
    const int finished = plane_ - Plan::halo;
    const bool in_chunk = finished >= first_plane_ && finished < end_plane_;
    own_.store(newest, target_, arguments_.aligned, [&](int /*row*/) { return in_chunk; });
    outside_ = in_chunk & own_.middle_exceeds(newest, temporal_block_.bound) ? 1 : outside_;
    target_ += arguments_.grid.stride[streaming_axis];
    ++plane_;
    wrapped_plane_ = after(wrapped_plane_);
    slot_ = slot_behind(Plan::slots - 1);
  }

  const block_arguments<T>& arguments_;
  section<Plan> own_;
  temporal_block<T> temporal_block_;
  series_ahead<typename section<Plan>::equations_type> series_;
  const T* source_;  // The plane to fetch next.
  T* target_;        // The plane to finish next.
  int fetched_column_[columns];
  bool at_boundary_;
  int outside_ = 0;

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
    streaming_kernel(const __grid_constant__ block_arguments<T> arguments,
                     const __grid_constant__ Equations equations) {
  const int warp = warp_in_block();
  const int item = section<Plan>::item(warp);
  for (int number = 0; number < arguments.temporal_blocks; ++number) {
    if (number > 0) {
      grid_barrier barrier(&arguments.guard->arrivals, warp);
      barrier.arrive();
      barrier.wait();
    }
    const temporal_block<T> way(arguments, number);
    if (item < arguments.items) streamer<Plan>(arguments, equations, way, item, warp).run();
    if (way.halted()) return;
  }
}

}  // namespace rhodes::detail
