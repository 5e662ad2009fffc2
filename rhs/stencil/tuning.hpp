// The stencil family's tuning constants, apart from the others so that a change rebuilds less.
// GPU values were measured on an H200. They change speed and rounding, never what is computed.
#pragma once

#include <rhodes/rhs/stencil/kernel_arguments.hpp>

namespace rhodes::detail {

/// How `march_kernel` divides its work. No levels means that the equations do not fit it.
struct march_shape {
  int stages = 1;   ///< Of the method.
  int levels = 0;   ///< Evaluations in one trip through memory.
  int columns = 2;  ///< A thread's cells along x,
  int rows = 1;     ///< and along y in three dimensions.
  int warps = 4;
  int blocks = 3;  ///< On a multiprocessor, which bounds the registers.
  int prefetch = 3;
  int unroll = 2;
};

namespace tuning {

/// The cells of a CPU brick along y; along x it takes whole rows up to this length.
inline constexpr int brick_rows = 16;
inline constexpr int most_brick_columns = 2048;
inline constexpr int brick_planes = 16;
/// The cells along x of a block of `sweep_kernel`.
inline constexpr int most_block_columns_log2 = 6;

/// A marching kernel that spills more than this is slower than a kernel for each stage.
inline constexpr int most_spilled_bytes = 256;
inline constexpr int most_chunk_planes = 160;
/// The evaluations of values in one run of trips, which keeps it well under a second.
inline constexpr index_t most_marched_values = index_t{1} << 36;
inline constexpr index_t most_marched_steps = index_t{1} << 15;

RHODES_FN constexpr march_shape march_shape_for(int stages, int dimensions, int fields, int radius,
                                                bool corners, int scalar_bytes) {
  if (fields > most_marched_fields || radius > most_marched_radius) return {};
  if (dimensions == 3 && corners) return {};
  march_shape shape{.stages = stages, .levels = stages > 1 ? stages : most_levels};
  if (dimensions == 1) {
    shape.columns = 4;
    shape.prefetch = shape.unroll = 1;
    return shape;
  }
  if (dimensions == 3) {
    shape = {.stages = stages,
             .levels = 4,
             .columns = 1,
             .rows = 4,
             .warps = 12,
             .blocks = 1,
             .prefetch = 2,
             .unroll = 1};
  }
  const auto registers = [&] {
    const int window = shape.levels * 2 * radius * (shape.columns + (corners ? 2 * radius : 0));
    const int sums = (stages - 1) * radius * shape.columns;
    return (window + sums) * shape.rows * fields * scalar_bytes / 4;
  };
  constexpr int most_for_three_blocks = 96;
  const int most = dimensions == 3 ? most_for_three_blocks : 180;
  if (dimensions == 3 && registers() > most) shape.rows = 2;
  while (stages == 1 && shape.levels > 2 && registers() > most_for_three_blocks) shape.levels /= 2;
  if (registers() > most || (dimensions == 3 && shape.levels * radius > shape.rows * 2)) return {};
  if (registers() > most_for_three_blocks) shape.blocks = 2;
  return shape;
}

}  // namespace tuning

/// What follows from a shape, for the kernel and its launcher alike.
struct march_layout {
  int lag;     ///< Planes from one level to the next.
  int halo;    ///< Planes, and rows, that a trip spoils at each end.
  int halo_x;  ///< Columns, in whole threads.
  int strip;   ///< Columns that a warp finishes.
  int band;    ///< Rows that a block finishes.
  int slots;   ///< Planes in a warp's ring.
  int ring_values;
  int exchange_values;

  RHODES_FN constexpr march_layout(const march_shape& shape, int dimensions, int fields, int radius)
      : lag(dimensions > 1 ? radius : 0),
        halo(shape.levels * lag),
        halo_x((shape.levels * radius + shape.columns - 1) / shape.columns * shape.columns),
        strip(warp_lanes * shape.columns - 2 * halo_x),
        band(dimensions == 3 ? shape.warps * shape.rows - 2 * halo : 1),
        slots(shape.prefetch + 1 + (shape.stages > 1 ? halo : 0)),
        ring_values(slots * fields * shape.rows * warp_lanes * shape.columns),
        exchange_values(dimensions == 3
                            ? 2 * shape.levels * fields * 2 * radius * warp_lanes * shape.columns
                            : 0) {}
};

}  // namespace rhodes::detail
