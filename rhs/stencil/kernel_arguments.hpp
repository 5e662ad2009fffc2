// What a stencil's launchers hand to its kernels. No type here depends on the equations.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/methods/stage.hpp>
#include <rhodes/rhs/stencil/frame.hpp>

namespace rhodes::detail {

inline constexpr int max_streams = 16;

template <class T>
struct apply_arguments {
  member_equations equations{};
  frame<T> grid{};
  const ghost_rule<T>* rules = nullptr;
  const cell_kind* mask = nullptr;      ///< Null if every cell is open.
  T in_solid = 0;                       ///< The result in a cell that is not.
  const face_shares* shares = nullptr;  ///< Null if no obstacle is curved, or none has a flux.

  const T* auxiliary = nullptr;  ///< The fields that passes have filled, one after another.
  const T* numbers = nullptr;    ///< The results of reductions.
  /// Between two members' values of those two, and of a pass's results.
  index_t workspace_size = 0;
  int state_fields = 0;
  int filled_fields = 0;  ///< With those of the state.
  stage<T> work{};        ///< A pass's results are its `dxdt`.
  /// If not null, a reduction leaves there the totals of its blocks instead, result after result.
  double* block_totals = nullptr;
  index_t totals_stride = 0;  ///< Between two members.

  /// The fields that the apply reads, which the GPU asks its cache for, `lookahead` cells early.
  const T* streams[max_streams] = {};
  int stream_count = 0;
  index_t lookahead = 0;
  /// The GPU's first blocks take the cells that have a boundary in reach.
  const triple* boundary_cells = nullptr;
  index_t boundary_count = 0;
  unsigned boundary_blocks = 0;
  /// Each other block has 2^`columns_log2` threads in each of a few rows.
  int columns_log2 = 0;
  unsigned blocks_along[2] = {};
};

inline constexpr int max_levels = 8;
inline constexpr int max_temporal_block_fields = 6;
inline constexpr int max_temporal_block_radius = 3;

/// A ghost is `of_mirror` times its mirror image, plus `constant`, plus `of_value` times the
/// equations' `boundary_value`.
template <class T>
struct mirror_rule {
  T of_mirror;
  T constant;
  T of_value;
};

template <class T>
struct block_arguments {
  frame<T> grid;
  T* from;
  T* to;
  guard_state* guard;

  time_grid clock;
  index_t first_step;
  int temporal_blocks;  ///< More than one needs a cooperative launch.
  int steps_per_block;
  /// For each level of a streaming kernel, or each stage of a tile: its weights, and its time in
  /// steps.
  subdiagonal_link<T> subdiagonal[max_levels];
  double fractions[max_levels];

  /// As in `block_layout`.
  int halo;
  int halo_x;
  int strip;
  int band;
  /// The work is `strips` along x, times `bands` along y, times the chunks of a streaming kernel.
  int strips;
  int bands;
  int items;
  int chunk_planes;
  bool aligned;  ///< Whether every row starts at a multiple of a thread's columns in memory.

  bool has_arrays;
  /// The cell beside each side, or one far outside the grid if the axis wraps.
  int boundary_cell[6];
  mirror_rule<T> mirrors[max_temporal_block_fields][6][max_temporal_block_radius];

  step_noise<T> noise;
  bool shares_draws;  ///< Whether neighbours in a row can take their numbers from one block.
  /// For each level of a streaming kernel: its step, counted from the temporal block's first.
  int steps_ahead[max_levels];
};

}  // namespace rhodes::detail
