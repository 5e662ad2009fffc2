// What `trip_kernel` is compiled for, and what its launcher hands it.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/methods/trip.hpp>
#include <rhodes/rhs/stencil/frame.hpp>

namespace rhodes::detail {

/// A bit for each field: the state's, and then those of the passes.
using field_set = stl::uint64_t;
inline constexpr int max_trip_fields = 64;
inline constexpr int max_trip_radius = 4;
inline constexpr int max_trip_applies = 16;
inline constexpr int max_mirrored_fields = 12;
/// Equations up to this size are copied into registers.
inline constexpr int max_held_equation_bytes = 256;
inline constexpr int max_held_materials = 4;

RHODES_INLINE constexpr bool has_field(field_set some, int field) {
  return (some >> field & 1) != 0;
}

/// How many of them come before `field`.
RHODES_INLINE constexpr int rank_in(field_set some, int field = max_trip_fields) {
  field_set bits = field < max_trip_fields ? some & ((field_set{1} << field) - 1) : some;
  // Without a loop, so that it folds at once where `field` becomes a constant.
  bits -= bits >> 1 & 0x5555'5555'5555'5555;
  bits = (bits & 0x3333'3333'3333'3333) + (bits >> 2 & 0x3333'3333'3333'3333);
  return static_cast<int>(((bits + (bits >> 4)) & 0x0f0f'0f0f'0f0f'0f0f) * 0x0101'0101'0101'0101 >>
                          56);
}

/// What the ghosts of a stencil are.
enum class wall_kind {
  none,
  insulated,  ///< One layer, of copies of the cells inside.
  mirrors,    ///< One layer, of a multiple of those cells plus a constant.
  any,        ///< Cells that have one in reach are `listed_cells`.
};

struct trip_form {
  stage_group group{};
  int summing_stage = 0;  ///< See `stage_group::holds`.
  bool is_attempt = false;
  bool is_noisy = false;
  bool has_one_tolerance = true;

  int patch[3] = {1, 1, 1};  ///< A thread's cells.
  int threads = 0;           ///< At most.
  int blocks = 1;            ///< On a multiprocessor, which bounds the registers.
  /// If not 0, a block streams along the slowest axis, and takes this many steps.
  int streamed_steps = 0;
  int unroll = 1;  ///< Of its loop over planes.
  bool prefetches = false;

  wall_kind walls = wall_kind::none;
  unsigned wall_axes = 0;
  bool has_mask = false;
  bool is_split = false;                       ///< Across ranks, along the slowest axis.
  field_set spreading[max_trip_applies] = {};  ///< What each apply reads around a cell.
  field_set with_halo = 0;                     ///< What the trip loads past the cells that it owns.
  /// Where the equations have `per_cell` arrays that a cell reads only at itself.
  int materials = 0;
  int material_offsets[max_held_materials] = {};
  bool fills_taps = false;

  [[nodiscard]] RHODES_FN constexpr int cells() const { return patch[0] * patch[1] * patch[2]; }
  [[nodiscard]] RHODES_FN constexpr field_set all_spreading() const {
    field_set all = 0;
    for (const field_set each : spreading) all |= each;
    return all;
  }
  /// How many of the first applies read around a cell.
  [[nodiscard]] RHODES_FN constexpr int exchanges(int applies = max_trip_applies) const {
    int count = 0;
    for (int apply = 0; apply < applies; ++apply) count += spreading[apply] != 0 ? 1 : 0;
    return count;
  }
  /// Those of a whole trip that streams.
  [[nodiscard]] RHODES_FN constexpr int windows() const {
    return streamed_steps * (group.end - group.first) * exchanges();
  }
  /// The values that an exchange has room for in shared memory, for a model of so many fields.
  [[nodiscard]] RHODES_FN constexpr int shown_values(int fields) const {
    int most = walls == wall_kind::any ? fields : 0;
    for (const field_set each : spreading) most = rank_in(each) > most ? rank_in(each) : most;
    return most * cells() * threads;
  }
  /// Those in each of the two arrays there. A tile that streams makes all its exchanges at once.
  [[nodiscard]] RHODES_FN constexpr int shared_values(int fields) const {
    return shown_values(fields) * (streamed_steps > 0 ? windows() : 1);
  }
};

/// How tiles cover an axis. Tile i owns the cells from i `stride` on, and loads a `halo` on either
/// side. Between walls, all are moved by the halo, which the first and the last own too.
struct tiled_axis {
  int threads = 1;
  int tiles = 1;
  int stride = 1;
  int halo = 0;
};

/// A rank's tiles see its own planes and its ghosts as one grid, whose `size` is that of its own.
template <class T>
struct own_planes {
  int first = 0;
  int end = 0;
  int tiled_from = 0;  ///< Tiles cover the planes from here on, as they do between walls.
  /// For each field of the `spreading_vectors`: the cells above, and then those below.
  const T* ghosts = nullptr;
  int ghost_cells = 0;
};

/// Where the tiles of a member add up a reduction.
struct tile_totals {
  double* terms = nullptr;       ///< Two for each block of the launch.
  unsigned* arrivals = nullptr;  ///< For each of its members.
  double open_cells = 0;
};

template <class T>
struct trip_arguments {
  frame<T> grid{};
  trip_work<T> work{};
  tiled_axis axes[3]{};
  int steps_per_turn = 1;
  int turns = 1;             ///< More than one needs a cooperative launch.
  unsigned first_block = 0;  ///< Of this launch, among those of all members.
  tile_totals totals{};
  own_planes<T> own{};

  /// As in `apply_arguments`.
  const ghost_rule<T>* rules = nullptr;
  const cell_kind* mask = nullptr;
  const face_shares* shares = nullptr;
  /// The factor and the constant, for each spreading field at each `side`.
  T mirrors[max_mirrored_fields][7][2] = {};
};

}  // namespace rhodes::detail
