// The part of a team's stage that all its threads share: gather what the nodes show, and add up the
// terms of the block's links, a slice to a warp.
#pragma once

#include <rhodes/core/device/teams.cuh>
#include <rhodes/core/device/warp.cuh>
#include <rhodes/rhs/network/jobs.hpp>
#include <rhodes/rhs/network/resident/team_arguments.hpp>

namespace rhodes::detail {

/// What a block's threads look up in each stage. It lies in shared memory.
template <class T>
struct team_state {
  const link_slice* slices;
  const slice_lane<T>* lanes;
  const packed<vec<int, links_in_row>>* sources;
  const packed<vec<T, links_in_row>>* weights;  ///< Null if they are `in_lanes`.
  const team_place* places;
  const int* ids;
  T* written[2];  ///< Where the nodes show themselves, in even and odd turns.
  T* read[2];
  int sums_offset;
  sum_slot* block_sums;
  unsigned* barrier;
  double time;
  int slice_count;
  int places_in_block;
  team_kind kind;
  bool has_ended;
};

template <class T>
__device__ __forceinline__ team_state<T>& own_team() {
  __shared__ team_state<T> state;
  return state;
}

__device__ __forceinline__ void copy_in_block(const void* from, void* to, int bytes) {
#pragma unroll 4
  for (int i = threadIdx.x; i < bytes / int{sizeof(int4)}; i += blockDim.x)
    static_cast<int4*>(to)[i] = static_cast<const int4*>(from)[i];
}

/// In one load.
template <class X>
__device__ __forceinline__ X load_whole(const X* from) {
  return __builtin_bit_cast(X, *reinterpret_cast<const int4*>(from));
}

/// Each lane writes what it will read itself.
template <class T>
__device__ __forceinline__ void fill_in_weights(const team_state<T>& team, const T* by_slot) {
  for (int i = threadIdx.x; i < team.slice_count * warp_lanes; i += blockDim.x) {
    const link_slice slice = team.slices[i / warp_lanes];
    const slice_lane<T> mine = team.lanes[i];
    auto* const rows = const_cast<packed<vec<T, links_in_row>>*>(team.weights) +
                       slice.first_row * warp_lanes + i % warp_lanes;
    for (int k = 0; k < mine.links(); ++k)
      rows[k / links_in_row * warp_lanes].value[k % links_in_row] =
          by_slot[mine.first_slot() + k * slice.lanes];
  }
}

/// For all threads, before the first stage.
template <class Coupling, class T>
__device__ __forceinline__ void open_team(const team_tables<T>& team, const adjacency<T>& links) {
  const team_block block = team.blocks[blockIdx.x];
  unsigned char* const shared = dynamic_shared<unsigned char>();
  const unsigned char* table = team.bytes + block.first_byte;
  if (team.table_offset > 0) {
    copy_in_block(table, shared + team.table_offset, block.bytes);
    table = shared + team.table_offset;
  }
  if (threadIdx.x == 0) {
    team_state<T>& own = own_team<T>();
    own.slices = reinterpret_cast<decltype(own.slices)>(table);
    own.lanes = reinterpret_cast<decltype(own.lanes)>(own.slices + block.slices);
    own.sources = reinterpret_cast<decltype(own.sources)>(own.lanes + block.slices * warp_lanes);
    own.weights =
        team.weights == link_weights::in_lanes
            ? nullptr
            : reinterpret_cast<decltype(own.weights)>(own.sources + block.rows * warp_lanes);
    own.places = team.places;
    own.ids = links.ids;
    const index_t size = gridDim.x * team.places_in_block * width<typename Coupling::heard>;
    for (int copy = 0; copy < 2; ++copy) {
      T* const near = dynamic_shared<T>() + (team.kind == team_kind::cluster ? copy * size : 0);
      T* const far = team.exchange + (2 * blockIdx.y + copy) * size;
      own.written[copy] = team.kind == team_kind::grid ? far : near;
      own.read[copy] = team.sums_offset > 0 ? near : far;
    }
    own.sums_offset = team.sums_offset;
    own.block_sums = team.block_sums + 2 * blockIdx.y * gridDim.x;
    own.barrier = team.barriers + blockIdx.y * team_barrier_stride;
    own.slice_count = block.slices;
    own.places_in_block = team.places_in_block;
    own.kind = team.kind;
    own.has_ended = false;
  }
  if (team.kind == team_kind::cluster) cluster_gather::open();
  __syncthreads();
  if (team.weights == link_weights::of_members)
    fill_in_weights(own_team<T>(), links.weights + (team.first_member + blockIdx.y) * links.links);
}

template <class Coupling, class T>
__device__ __forceinline__ void add_up_slice(const Coupling& coupling, const team_state<T>& team,
                                             const T* shown, T* sums, int number) {
  using heard = typename Coupling::heard;
  const int lane = threadIdx.x % warp_lanes;
  const link_slice slice = load_whole(team.slices + number);
  const slice_lane<T> mine = load_whole(team.lanes + number * warp_lanes + lane);
  const int place = blockIdx.x * team.places_in_block + mine.node;
  const auto own = Coupling::own_from(load_packed<heard>(shown, place));
  const auto* sources = team.sources + slice.first_row * warp_lanes + lane;
  const auto* weights = team.weights + slice.first_row * warp_lanes + lane;
  const bool has_weights = team.weights != nullptr;
  packed<vec<T, links_in_row>> weight{{mine.weight, mine.weight, mine.weight, mine.weight}};
  term_of<Coupling> sum{};
#pragma unroll 1
  for (int left = mine.links(); left > 0; left -= links_in_row) {
    const packed<vec<int, links_in_row>> from = load_whole(sources);
    if (has_weights) weight = *weights;
    sources += warp_lanes;
    weights += warp_lanes;
    // A row is filled up with the first place.
    heard others[links_in_row];
#pragma unroll
    for (int m = 0; m < links_in_row; ++m) others[m] = load_packed<heard>(shown, from.value[m]);
#pragma unroll
    for (int m = 0; m < links_in_row; ++m) {
      if (m >= left) continue;
      const int slot = mine.first_slot() + (mine.links() - left + m) * slice.lanes;
      sum += coupling.term(
          own, Coupling::shown_from(others[m]),
          {team.places[from.value[m]].node, team.places[place].node, slot, weight.value[m]});
    }
  }
  __syncwarp();
  if (slice.lanes > 1) {
    // Unrolled, as a loop would take longer than a few links do.
#pragma unroll
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      if (distance < slice.lanes)
        sum += shuffled(sum, [=](unsigned word) { return __shfl_xor_sync(~0U, word, distance); });
    }
  }
  if (mine.links() > 0 && (lane & (slice.lanes - 1)) == 0) store_packed(sums, mine.sum, sum);
}

/// False if the block's nodes have ended, and so there is no stage.
template <class Coupling, class T>
__device__ __forceinline__ bool add_up_links(const equations_of<Coupling>& given, unsigned turn) {
  const team_state<T>& team = own_team<T>();
  held_equations<equations_of<Coupling>> equations = given;
  meet_in_block();
  if (team.has_ended) return false;
  T* const shown = team.read[turn % 2];
  const int part_bytes = team.places_in_block * int{sizeof(typename Coupling::heard)};
  if (team.kind == team_kind::cluster) {
    cluster_gather::gather(shown, part_bytes, turn);
  } else if (team.kind == team_kind::grid) {
    if (threadIdx.x == 0) meet_in_team(team.barrier);
    meet_in_block();
    if (shown != team.written[turn % 2]) {
      copy_in_block(team.written[turn % 2], shown, gridDim.x * part_bytes);
      meet_in_block();
    }
  }
  const adjacency<T> links{.ids = team.ids};
  const Coupling coupling{{equations, links, nullptr, team.time}};
#pragma unroll 1
  for (int slice = threadIdx.x / warp_lanes; slice < team.slice_count;
       slice += blockDim.x / warp_lanes)
    add_up_slice(coupling, team, shown,
                 reinterpret_cast<T*>(dynamic_shared<char>() + team.sums_offset), slice);
  meet_in_block();
  return true;
}

}  // namespace rhodes::detail
