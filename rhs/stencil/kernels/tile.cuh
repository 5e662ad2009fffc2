// Many steps in one temporal block, with a whole section in registers. It serves every grid of one
// dimension, and those of two that the GPU's registers hold at once: there a streaming kernel would
// spend most of its time starting. A thread keeps what it has stored, and loads only the rim anew
// for the next temporal block.
#pragma once

#include <rhodes/rhs/stencil/kernels/patch_noise.cuh>

namespace rhodes::detail {

template <class Plan, class T>
__device__ __forceinline__ void load_tile(const section<Plan>& own, const T* from, bool all,
                                          thread_patch<Plan>& values) {
  const frame<T>& grid = own.arguments.grid;
  const auto each_stale_row = [&](const auto& load) {
    for_each_row<Plan>([&](int f, int r) {
      if (all || own.stored(r) < Plan::columns)
        load(from + f * grid.size + own.row[r] * grid.cells[0], values.rows[f][r]);
    });
  };
  if (own.arguments.aligned) {
    each_stale_row([&](const T* row, auto& into) {
      into = load_packed<vec<T, Plan::columns>>(row + own.column[0], 0);
    });
  } else {
    each_stale_row([&](const T* row, auto& into) {
      RHODES_UNROLL
      for (int c = 0; c < Plan::columns; ++c) into[c] = row[own.column[c]];
    });
  }
}

template <bool MayHaveWalls, bool MayHaveArrays, class Plan, class Series>
__device__ __forceinline__ void step_tile(const section<Plan>& own, Series& series,
                                          index_t first_step, thread_patch<Plan>& values) {
  const auto& arguments = own.arguments;
  thread_patch<Plan> start = values;
  thread_patch<Plan> sum{};
#pragma unroll 1
  for (int level = 0; level < arguments.steps_per_block * Plan::stages; ++level) {
    const int stage = level % Plan::stages;
    const auto time_at = [&](int later, int which) {
      return arguments.clock.at(first_step + level / Plan::stages + later,
                                arguments.fractions[which]);
    };
    const double time = time_at(0, stage);
    if (stage == 0) series.begin_step(own.equations, Plan::stages, time_at);
    const auto& now = series.at(own.equations, stage);
    if constexpr (Plan::has_rows)
      level_window<Plan>::publish(values, own.exchange(level & 1, own.warp));
    level_window<Plan> seen;
    // With no branch for boundaries after them, the shuffles overlap the arithmetic.
    if constexpr (Plan::has_rows && !MayHaveWalls) __syncthreads();
    seen.take_in(values);
    if (MayHaveWalls && own.at_boundary(0)) own.walls(now, seen, 0, time).mirror_columns();
    if constexpr (Plan::has_rows && MayHaveWalls) __syncthreads();
    own.borrow_rows(seen, level & 1);
    if constexpr (Plan::has_rows) {
      if (MayHaveWalls && own.at_boundary(1)) own.walls(now, seen, 0, time).mirror_rows();
    }
    if (stage == 0) start = seen.plane(0);
    thread_patch<Plan> dxdt =
        own.template derivatives<MayHaveWalls, MayHaveArrays>(now, seen, 0, time);
    if constexpr (Plan::is_noisy)
      patch_noise<Plan>(own, first_step + level, 0).template add<true>(time, start, dxdt);
    values = follow_subdiagonal(arguments.subdiagonal[stage], stage, start, dxdt, sum);
  }
}

template <class Plan, class T, class Equations>
__global__ void __launch_bounds__(Plan::warps* warp_lanes, Plan::blocks)
    tile_kernel(const __grid_constant__ block_arguments<T> arguments,
                const __grid_constant__ Equations equations) {
  const int warp = warp_in_block();
  const int item = section<Plan>::item(warp);
  thread_patch<Plan> values{};
  series_ahead<Equations> series;
  for (int number = 0; number < arguments.temporal_blocks; ++number) {
    const temporal_block<T> way(arguments, number);
    // A warp past the last section repeats it, and stores nothing.
    const section<Plan> own(arguments, equations, min(item, arguments.items - 1), warp);
    load_tile(own, way.from, number == 0, values);
    if (way.halted()) return;
    // All warps of a block must meet at the same barrier.
    if (Plan::is_noisy || arguments.has_arrays)
      step_tile<true, true>(own, series, way.guard.ahead, values);
    else if (Plan::has_rows && __syncthreads_or(own.at_boundary(0) || own.at_boundary(1)) == 0)
      step_tile<false, false>(own, series, way.guard.ahead, values);
    else
      step_tile<true, false>(own, series, way.guard.ahead, values);
    if (own.middle_exceeds(values, way.bound)) way.guard.halt();

    // What no other block needs is stored while this one waits for them. A section may still load
    // such cells, into the rim that it discards, so the first temporal block leaves none of them
    // unwritten.
    const bool waits = number + 1 < arguments.temporal_blocks;
    grid_barrier barrier(&arguments.guard->arrivals, warp);
    RHODES_UNROLL
    for (int round = 0; round < 2; ++round) {
      const auto wanted = [&](int r) {
        return item < arguments.items && (number == 0 || own.is_shared(r)) == (round == 0);
      };
      if (arguments.aligned)
        own.store(values, way.to, true, wanted);
      else
        own.store(values, way.to, false, wanted);
      if (waits && round == 0) barrier.arrive();
    }
    if (waits) barrier.wait();
  }
}

}  // namespace rhodes::detail
