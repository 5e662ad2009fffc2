// The stencil family's tuning constants, apart from the others so that a change rebuilds less.
// GPU values were measured on an H200. They change speed and rounding, never what is computed.
#pragma once

#include <rhodes/rhs/stencil/kernel_arguments.hpp>

namespace rhodes::detail {

/// How `streaming_kernel` or `tile_kernel` divides its work. No levels means that it does not
/// apply.
struct block_shape {
  int stages = 1;    ///< Of the method.
  int levels = 0;    ///< Evaluations in one pass through memory. A tile's launch may take fewer.
  int columns = 2;   ///< A thread's cells along x,
  int rows = 1;      ///< and along y if the section has rows.
  int warps = 4;     ///< A block with rows may be launched with fewer.
  int blocks = 3;    ///< On a multiprocessor, which bounds the registers.
  int prefetch = 0;  ///< Planes that a streaming kernel fetches ahead; none for a tile.
  int unroll = 1;
  bool is_noisy = false;
};

/// What a shape is chosen for.
struct stencil_size {
  int dimensions;
  int fields;
  int radius;
  bool corners;
  int scalar_bytes;
  bool boundaries_vary;  ///< Each place where a boundary may be then holds a copy of
                         ///< `boundary_value`.

  [[nodiscard]] RHODES_FN constexpr int registers_per_cell() const {
    return fields * scalar_bytes / 4;
  }
  [[nodiscard]] RHODES_FN constexpr bool is_blocked() const {
    return fields <= max_temporal_block_fields && radius <= max_temporal_block_radius;
  }
};

namespace tuning {

/// Of a tile on the CPU, whose columns should stay in the first-level cache.
RHODES_FN constexpr int cells_in_tile(int fields, int scalar_bytes) {
  const int bytes = fields * scalar_bytes;
  return bytes <= 4 ? 1024 : bytes <= 16 ? 512 : 256;
}
/// What each stage of a wavefront takes before the next has its turn.
inline constexpr index_t tiles_in_front = 4;

/// Blocks of `apply_kernel` on a multiprocessor, which bounds its registers.
RHODES_FN constexpr int apply_blocks(int inputs, int radius, bool corners) {
  const int reads = inputs * radius * (corners ? 2 : 1);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
  constexpr int most = 4;  // Its multiprocessors hold 1,024 threads.
#else
  constexpr int most = 5;
#endif
  return reads == 1 ? most : reads == 2 ? 4 : reads <= 4 ? 3 : 2;
}
RHODES_FN constexpr int cells_per_applying_thread(int results) { return results <= 2 ? 2 : 1; }
/// What an apply has asked for early fills one such part of the second-level cache.
inline constexpr int lookaheads_in_cache = 8;

/// A temporal block that spills more than this may be slower than a kernel for each stage.
inline constexpr int max_spilled_bytes = 384;
inline constexpr int max_chunk_planes = 160;
/// A tile's temporal block costs like so many evaluations of one value in each thread, and its
/// memory like so many levels. Shallower tiles lose to a streaming kernel.
inline constexpr int tile_temporal_block_cost = 320;
inline constexpr int tile_memory_cost = 4;
inline constexpr int least_tile_halo = 4;
/// The evaluations of values in one run of temporal blocks, which keeps it well under a second.
inline constexpr index_t max_blocked_values = index_t{1} << 36;
inline constexpr index_t max_blocked_steps = index_t{1} << 15;

RHODES_FN constexpr block_shape tile_shape_for(int stages, const stencil_size& size) {
  if (!size.is_blocked()) return {};
  if (size.dimensions == 1) return {.stages = stages, .levels = 48, .columns = 4, .blocks = 2};
  if (size.dimensions == 3 || size.corners || stages > 1 || size.radius > 2) return {};
  // Float would fit twice the cells, but they take long to compile.
  const int weight = size.fields * size.radius * (size.boundaries_vary ? 2 : 1);
  if (weight > 6) return {};
  return {.levels = 32,
          .columns = weight == 1 ? 4 : 2,
          .rows = weight == 1   ? 12
                  : weight == 2 ? 8
                                : 4,
          .warps = 8,
          .blocks = 1};
}

RHODES_FN constexpr block_shape streaming_shape_for(int stages, const stencil_size& size) {
  if (!size.is_blocked() || size.dimensions == 1 || (size.dimensions == 3 && size.corners))
    return {};
  const bool solid = size.dimensions == 3;
  block_shape shape{.stages = stages,
                    .levels = stages > 1 || size.boundaries_vary ? 4 : max_levels,
                    .prefetch = 3};
  if (solid)
    shape = {.stages = stages,
             .levels = 4,
             .columns = 1,
             .rows = 4,
             .warps = 12,
             .blocks = 1,
             .prefetch = 2};
  const auto registers = [&] {
    const int window = shape.levels * 2 * (shape.columns + (size.corners ? 2 * size.radius : 0));
    return (window + (stages - 1) * shape.columns) * size.radius * shape.rows *
           size.registers_per_cell();
  };
  constexpr int max_for_three_blocks = 96;
  const int most = solid ? max_for_three_blocks : 180;
  if (solid && registers() > most) shape.rows = 2;
  while (stages == 1 && shape.levels > 2 && registers() > max_for_three_blocks) shape.levels /= 2;
  if (registers() > most || (solid && shape.levels * size.radius > shape.rows * 2)) return {};
  // Eight light levels are bound by arithmetic: wider strips repeat less, and unrolling by the
  // window's length saves moving it.
  if (shape.levels == max_levels && size.fields == 1 && size.radius == 1 && !size.corners) {
    shape.columns = 4;
    shape.unroll = 3;
  }
  if (registers() > max_for_three_blocks) shape.blocks = 2;
  return shape;
}

/// Euler steps with noise, as many in a temporal block as without. Drawing takes most of their
/// time, so a small grid gains little from a tile.
RHODES_FN constexpr block_shape noisy_shape_for(const stencil_size& size) {
  block_shape shape = size.dimensions == 1 ? tile_shape_for(1, size) : streaming_shape_for(1, size);
  shape.unroll = 1;
  shape.is_noisy = true;
  return shape;
}

}  // namespace tuning

/// What follows from a shape, for the kernel and its launcher alike.
struct block_layout {
  bool streams;
  int streaming_axis;  ///< For a tile, an axis of one cell.
  bool has_rows;    ///< Whether a block shares a section along y. Otherwise each warp has its own.
  int lag;          ///< Planes from one level to the next.
  int halo;         ///< Planes, and rows, that a temporal block spoils at each end.
  int halo_x;       ///< Columns, in whole threads.
  int strip;        ///< Columns that a section finishes,
  int band;         ///< and rows.
  int slots;        ///< Planes in a warp's ring.
  int ring_values;  ///< A warp's shared memory is these two.
  int exchange_values;

  RHODES_FN constexpr block_layout(const block_shape& shape, int dimensions, int fields, int radius)
      : streams(shape.prefetch > 0),
        streaming_axis(streams ? dimensions - 1 : 2),
        has_rows(dimensions > 1 && streaming_axis == 2),
        lag(streams ? radius : 0),
        halo(shape.levels * radius),
        halo_x((halo + shape.columns - 1) / shape.columns * shape.columns),
        strip(warp_lanes * shape.columns - 2 * halo_x),
        band(has_rows ? shape.warps * shape.rows - 2 * halo : 1),
        slots(streams ? shape.prefetch + 1 + (shape.stages > 1 ? halo : 0) : 0),
        ring_values(slots * fields * shape.rows * warp_lanes * shape.columns),
        exchange_values(has_rows ? 2 * (streams ? shape.levels : 1) * fields * 2 * radius *
                                       warp_lanes * shape.columns
                                 : 0) {}
};

}  // namespace rhodes::detail
