// What the network's launchers hand to its kernels. No type here depends on the equations.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/core/tuning.hpp>
#include <rhodes/methods/member_run.hpp>
#include <rhodes/methods/stage.hpp>
#include <rhodes/methods/subdiagonal.hpp>
#include <rhodes/methods/taps.hpp>
#include <rhodes/rhs/actions.hpp>
#include <rhodes/rhs/network/adjacency.hpp>

namespace rhodes::detail {

inline constexpr int links_per_tile = tuning::block_threads * tuning::edges_in_flight;

/// A thread block's share of the links: some whole rows, or one part of a long row.
struct alignas(16) link_tile {
  int first_node;
  int nodes;
  int first_slot;
  int links;
  int lanes;  ///< Threads that add up each row: a power of two, at most a warp.
  int part;
  int parts;
};

template <class T>
struct tiled_links {
  const link_tile* tiles = nullptr;    ///< Parts of rows come first.
  const stl::uint8_t* rows = nullptr;  ///< Each link's target, counted from its tile's first.
  T* part_sums = nullptr;              ///< For each tile that is a part.
  int parts = 0;                       ///< Of each member.
  unsigned* finished_parts = nullptr;  ///< At each row's first tile; zero between stages.
};

template <class T>
struct dense_links {
  /// Row after row, with NaN for an absent edge. Null for a complete graph.
  const T* matrix = nullptr;
  /// Links that join the same nodes as one in the matrix; none if `nodes` is 0.
  adjacency<T> repeats;
  int first_row = 0;  ///< Of this launch.
};

/// A square matrix, as panels of rows. Within a panel it lies column after column.
template <class T>
struct panelled_matrix {
  const T* entries = nullptr;
  int size = 0;
  int panel_rows = 1;

  [[nodiscard]] RHODES_INLINE index_t place(int row, int column) const {
    return (index_t{row / panel_rows} * size + column) * panel_rows + row % panel_rows;
  }

  /// Takes a row's product with a vector again, without its zeros, if it is not finite: zero times
  /// an infinite message is NaN, and an absent edge must not contribute.
  template <class Vector>
  RHODES_INLINE void mend(T& sum, int row, const Vector& vector) const {
    if (entries == nullptr || is_finite(sum)) return;
    sum = 0;
    RHODES_ROLLED
    for (int j = 0; j < size && !is_nan(sum); ++j) {
      if (const T weight = entries[place(row, j)]; weight != 0) sum += weight * vector(j);
    }
  }
};

/// For a product on the GPU, whose messages and sums have a column for each part.
template <class T>
struct product_links {
  panelled_matrix<T> matrix{};  ///< It has no entries if the product is sparse.
  index_t column = 0;           ///< The distance between columns; 0 without a product.
};

template <class T>
struct stage_arguments {
  member_equations equations;
  adjacency<T> links;

  /// What the nodes show, indexed by `links.places`, and the distance between its fields.
  const T* shown = nullptr;
  index_t shown_stride = 0;
  /// Where each node's message is written, or the sum of those that it receives is read.
  T* messages = nullptr;

  link_delays delays{};
  tiled_links<T> tiled{};
  dense_links<T> dense{};
  product_links<T> product{};
  const listed_link* listed = nullptr;
  int warps_per_row = 1;  ///< With delays and the members innermost.
  /// For all-to-all coupling: a `sum_but_one` for each part of a message, from each block.
  void* block_totals = nullptr;
  int totalling_blocks = 0;

  stage<T> work;
  index_t place = 0;  ///< Of the stage's first member, among those of an engine's workspace.
  /// Between two members' values of `shown`, and of `messages`.
  index_t shown_size = 0;
  index_t messages_size = 0;

  [[nodiscard]] RHODES_INLINE const T* shown_by(index_t member) const {
    return shown + member * shown_size;
  }
  [[nodiscard]] RHODES_INLINE T* messages_of(index_t member) const {
    return messages + member * messages_size;
  }
};

template <class T>
struct network_actions {
  action_work<T> job;
  member_equations equations;
  event_links<T> links;
  link_delays delays;
};

/// A pass over the nodes before a stage, whose results go into each member's equations.
template <class T>
struct reduction_arguments {
  member_equations equations;
  adjacency<T> links;
  member_axis members;
  const T* x;
  stage_time time;
  double* partial = nullptr;     ///< The results of each member's pieces.
  unsigned* finished = nullptr;  ///< How many of those there are so far; zero between passes.
};

inline constexpr int max_resident_threads = 1024;
/// Fewer, so that each has the registers for its links' windows.
inline constexpr int max_delayed_threads = 640;

/// A block of `several_nodes_kernel`, for nodes whose variables take so many bytes. Those
/// of up to 8 have a second shape, which holds more of them with fewer threads.
struct several_nodes_shape {
  RHODES_FN constexpr explicit several_nodes_shape(int bytes, bool is_wide)
      : threads(bytes <= 8 && !is_wide ? max_resident_threads : tuning::several_nodes_threads),
        nodes_each(is_wide                                ? wide_nodes_each
                   : bytes <= 8                           ? tuning::max_several_nodes
                   : bytes <= tuning::several_nodes_bytes ? tuning::several_nodes_bytes / bytes
                                                          : 1) {}

  static constexpr int wide_nodes_each = 24;

  int threads;
  int nodes_each;
};

inline constexpr int max_resident_reductions = 4;

/// Room for any sum over a member's threads.
struct alignas(16) sum_slot {
  double items[4];

  template <class Sum>
  RHODES_INLINE void put(const Sum& sum) {
    static_assert(sizeof(Sum) <= sizeof(items));
    *reinterpret_cast<Sum*>(items) = sum;
  }
  template <class Sum>
  [[nodiscard]] RHODES_INLINE Sum get() const {
    return *reinterpret_cast<const Sum*>(items);
  }
};

/// What a resident kernel needs of a network. A block is a member, unless the blocks share one.
template <class T>
struct resident_network {
  member_equations equations;
  stl::uint64_t per_node_words;  ///< See `parameter_store::per_node_words`.
  adjacency<T> links;
  /// In one block: each node's own place; null if that is its number.
  const int* homes = nullptr;
  /// In several: each thread's node, whose place is the thread's number; null if they are the same.
  const int* thread_nodes = nullptr;
  /// A ring of 2 `half_ring` copies of what all nodes show, and twice a sum from each block.
  T* exchange = nullptr;
  sum_slot* block_sums = nullptr;
  int half_ring = 0;
  int places_in_block = 0;  ///< Those that it has in shared memory too: all of its own, or none.
  int lane_bits = 0;        ///< A node has 2 to this power of lanes.
};

template <class T>
struct resident_arguments {
  resident_network<T> network;
  subdiagonal_run<T> subdiagonal;
  const T* from;
  T* to;
  step_taps<T> taps;
};

template <class T>
struct forced_arguments : resident_arguments<T> {
  step_forces<T> forced;
};

/// The sources of a node's first links.
struct alignas(8) link_head {
  static constexpr int size = 4;
  static constexpr int none = 0xffff;

  unsigned short sources[size];
};

template <class T>
struct several_nodes_arguments : resident_arguments<T> {
  const link_head* heads;
  bool has_room_for_start;  ///< In shared memory, behind what the nodes show.
};

/// A few consecutive links of one node.
struct alignas(16) link_piece {
  int node;
  int first_slot;
  int links;
  int place;  ///< Of its sum. Those of a node are consecutive.
};

template <class T>
struct delayed_arguments : forced_arguments<T> {
  link_delays delays;
  const link_piece* pieces;
  const int* first_pieces;  ///< Each node's first place, and one past the last.
  int piece_count;
  int node_threads;
  /// Whether each link keeps a window of its source's past in registers.
  bool slides;
};

template <class T>
struct resident_member_arguments {
  resident_network<T> network;
  member_run<T> run;
  tableau method;
};

/// One test of `send` and `receive` against `edge`: a real link, taken twice with made-up states.
template <class T>
struct separation_trial {
  int source;
  int target;
  int source_degree;
  int target_degree;
  T weight;
  double time = 0;
  T difference = 0;         ///< The largest between the two forms.
  T size = 0;               ///< The largest that `edge` gave.
  bool sent_state = false;  ///< Whether `send` only picked variables of the node.
};

template <class T>
struct trial_arguments {
  const void* equations;
  separation_trial<T>* trials;
  const T* states;  ///< Three nodes' variables for each trial.
};

}  // namespace rhodes::detail
