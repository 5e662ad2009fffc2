// What the kernels are given in which a team of thread blocks holds a member, or a group of them.
#pragma once

#include <rhodes/rhs/network/kernel_arguments.hpp>

namespace rhodes::detail {

/// How the blocks of a team, which are the first axis of a launch, show their nodes to each other.
enum class team_kind {
  block,    ///< There is only one.
  cluster,  ///< Each copies its part into the others' shared memory.
  grid      ///< Through the second-level cache.
};

/// Between two teams' barriers, which so lie in different lines of the cache.
inline constexpr int team_barrier_stride = 32;

/// A warp's worth of links, in sliced ELLPACK form.
struct alignas(16) link_slice {
  int first_row;  ///< A row has `links_in_row` links of each lane.
  int lanes;      ///< That share a node: a power of two.
};

inline constexpr int links_in_row = 4;

/// One lane of a slice. Its links are `lanes` slots apart.
template <class T>
struct alignas(16) slice_lane {
  static constexpr int slot_bits = 25;

  [[nodiscard]] RHODES_INLINE int first_slot() const { return slot_and_links % (1U << slot_bits); }
  [[nodiscard]] RHODES_INLINE int links() const { return slot_and_links >> slot_bits; }

  unsigned slot_and_links;
  unsigned short node;  ///< Within the block.
  unsigned short sum;   ///< Where the node's first lane leaves their sum.
  T weight;             ///< If all of the node's links have the same.
};

/// A block's table has its slices, their lanes, the rows of their sources' places, and any rows of
/// weights.
struct alignas(16) team_block {
  index_t first_byte;
  int bytes;
  int nodes;
  int slices;
  int rows;
};

/// A node's place is its block's number times `places_in_block`, plus that of its thread.
struct team_place {
  int node;
  int first_sum;
  int sums;
};

/// A block fills in the rows `of_members` itself, and so must hold its table.
enum class link_weights { in_lanes, in_rows, of_members };

/// The shared memory has what the nodes show, the slices' sums, and perhaps the block's table.
template <class T>
struct team_tables {
  const team_block* blocks;
  const team_place* places;
  const unsigned char* bytes;
  int places_in_block;
  link_weights weights;
  team_kind kind;
  int sums_offset;   ///< 0 if what the nodes show stays in `exchange`.
  int table_offset;  ///< 0 if the table stays in the GPU's memory.
  /// For each team of a launch: two copies of what its nodes show, if it is a `grid`; twice a sum
  /// from each block; and a barrier.
  T* exchange;
  sum_slot* block_sums;
  unsigned* barriers;
  index_t first_member;
};

template <class Arguments, class T>
struct team_arguments {
  Arguments given;
  team_tables<T> team;
};

/// Of a block of `team_kernel`, for nodes whose variables take so many bytes. With a member's own
/// steps a full block spills registers, and is still faster than half a block.
RHODES_FN constexpr int max_team_threads(int bytes) {
  return bytes <= tuning::max_bytes_in_full_block ? max_resident_threads : max_resident_threads / 2;
}

template <class T>
struct delayed_team_arguments : forced_arguments<T> {
  link_delays delays;
  double shortest_length;
  int warps_per_row;
  /// Two stages' inputs for each member, which only delays within a step read.
  T* inputs;
  unsigned* barriers;
};

/// The shape of one product on the tensor cores: columns of messages, rows, and sources.
inline constexpr int tile_columns = 16;
inline constexpr int tile_rows = 8;
inline constexpr int tile_sources = 8;

/// Between two rows of a group's sums, so that a warp's fall into different banks.
inline constexpr int sum_pitch = tile_columns + 2;
/// Each has one of its block's barriers.
inline constexpr int max_product_groups = 15;

/// A block's shared memory has its rows of the matrix, each group's sums, and each group's nodes.
template <class T>
struct product_team_arguments {
  resident_arguments<T> given;
  panelled_matrix<T> matrix;
  int members;  ///< Of the launch.
  int members_in_group;
  int groups;  ///< Of a team.
  int warps;   ///< Of a group in one block.
  int row_tiles;
  int copies;  ///< Of a group's sums.
  /// For each group: two copies of its messages, and a barrier. Zeros fill up their last tile.
  T* messages;
  unsigned* barriers;
};

}  // namespace rhodes::detail
