// What a stencil's launchers hand to its kernels. No type here depends on the equations.
#pragma once

#include <rhodes/core/kernels.hpp>
#include <rhodes/methods/stage.hpp>
#include <rhodes/rhs/stencil/frame.hpp>

namespace rhodes::detail {

inline constexpr int most_streams = 16;

template <class T>
struct sweep_arguments {
  const void* equations = nullptr;
  frame<T> grid{};
  const ghost_rule<T>* rules = nullptr;
  const cell_kind* mask = nullptr;      ///< Null if every cell is open.
  T in_solid = 0;                       ///< The result in a cell that is not.
  const face_shares* shares = nullptr;  ///< Null if no obstacle is curved, or none has a flux.

  const T* auxiliary = nullptr;  ///< The fields that passes have filled, one after another.
  const T* numbers = nullptr;    ///< The results of reductions.
  int state_fields = 0;
  int filled_fields = 0;  ///< With those of the state.
  stage<T> work{};        ///< A pass's results are its `slope`.

  /// The fields that the sweep reads, which the GPU asks its cache for, `lookahead` cells early.
  const T* streams[most_streams] = {};
  int stream_count = 0;
  index_t lookahead = 0;
  /// The GPU's first blocks take the cells that have a wall in reach.
  const triple* wall_cells = nullptr;
  index_t wall_count = 0;
  unsigned wall_blocks = 0;
  /// Each other block has 2^`columns_log2` threads in each of a few rows.
  int columns_log2 = 0;
  unsigned blocks_along[2] = {};
};

inline constexpr int most_levels = 8;
inline constexpr int most_trip_fields = 6;
inline constexpr int most_trip_radius = 3;

/// A ghost is `of_mirror` times its mirror image, plus `constant`, plus `of_value` times the
/// equations' `boundary_value`.
template <class T>
struct mirror_rule {
  T of_mirror;
  T constant;
  T of_value;
};

template <class T>
struct trip_arguments {
  frame<T> grid;
  T* from;
  T* to;
  guard_state* guard;

  time_grid clock;
  index_t first_step;
  int trips;  ///< More than one needs a cooperative launch.
  int steps_per_trip;
  /// For each level of a march, or each stage of a tile: its weights, and its time in steps.
  chain_link<T> chain[most_levels];
  double fractions[most_levels];

  /// As in `trip_layout`.
  int halo;
  int halo_x;
  int strip;
  int band;
  /// The work is `strips` along x, times `bands` along y, times the chunks of a march.
  int strips;
  int bands;
  int items;
  int chunk_planes;
  bool aligned;  ///< Whether every row starts at a multiple of a thread's columns in memory.

  bool has_arrays;
  /// The cell beside each side, or one far outside the grid if the axis wraps.
  int wall_cell[6];
  mirror_rule<T> mirrors[most_trip_fields][6][most_trip_radius];

  step_noise<T> noise;
  bool shares_draws;  ///< Whether neighbours in a row can take their numbers from one block.
  /// For each level of a march: its step, counted from the trip's first.
  int steps_ahead[most_levels];
};

}  // namespace rhodes::detail
