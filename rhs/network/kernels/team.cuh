// Many steps of a network whose links are too many, too uneven or too costly for their nodes'
// threads. A team of blocks holds a member. A block's first warps own its nodes, and run the same
// loops as in resident.cuh. All its warps then share those nodes' links evenly.
#pragma once

#include <rhodes/rhs/network/kernels/resident.cuh>
#include <rhodes/rhs/network/kernels/team_links.cuh>

namespace rhodes::detail {

/// The sum over the nodes of a team, in each of their threads.
template <class T, class Sum>
__device__ __noinline__ Sum total_in_team(Sum sum, int turn, int node_threads) {
  sum = total_over_warps(sum, turn, node_threads, [=] { meet_among(node_threads); });
  if (gridDim.x == 1) return sum;
  sum_slot* const sums = own_team<T>().block_sums + turn * gridDim.x;
  if (threadIdx.x == 0) {
    sums[blockIdx.x].put(sum);
    meet_in_team(own_team<T>().barrier);
  }
  meet_among(node_threads);
  return total_of_blocks<Sum>(sums);
}

/// What `resident_node` needs of a team.
template <class Coupling, class T>
class team_seat {
 public:
  __device__ __forceinline__ team_seat(const team_tables<T>& team,
                                       const resident_network<T>& network)
      : team_(team),
        network_(network),
        owns_(threadIdx.x < team.blocks[blockIdx.x].nodes),
        place_(team.places[blockIdx.x * team.places_in_block + (owns_ ? threadIdx.x : 0)]),
        degree_(network.links.degree(place_.node)) {}

  __device__ __forceinline__ int node() const { return place_.node; }
  __device__ __forceinline__ int degree() const { return degree_; }
  __device__ __forceinline__ bool owns() const { return owns_; }
  __device__ __forceinline__ index_t member() const { return team_.first_member + blockIdx.y; }
  __device__ __forceinline__ static bool leads() { return blockIdx.x == 0 && threadIdx.x == 0; }
  __device__ __forceinline__ int node_threads() const {
    return (team_.places_in_block + warp_lanes - 1) / warp_lanes * warp_lanes;
  }

  __device__ __forceinline__ auto terms(const Coupling& coupling,
                                        const typename Coupling::value& /*own*/,
                                        const typename Coupling::shown& shown) {
    team_state<T>& team = own_team<T>();
    if (owns_) {
      store_packed(team.written[turn_ % 2], blockIdx.x * team_.places_in_block + threadIdx.x,
                   Coupling::heard_from(shown));
    }
    if (threadIdx.x == 0) team.time = coupling.time;
    if (team_.kind == team_kind::cluster) cluster_gather::publish();
    add_up_links<Coupling, T>(equations(), turn_++);
    const T* const sums = reinterpret_cast<T*>(dynamic_shared<char>() + team_.sums_offset);
    term_of<Coupling> sum{};
#pragma unroll 1
    for (int k = 0; k < place_.sums; ++k)
      sum += load_packed<term_of<Coupling>>(sums, place_.first_sum + k);
    return sum;
  }

  template <class Sum>
  __device__ __forceinline__ Sum total(const Sum& sum) {
    total_turn_ = 1 - total_turn_;
    return total_in_team<T>(sum, total_turn_, node_threads());
  }

  __device__ __forceinline__ const equations_of<Coupling>& equations() const {
    return network_.equations.template of<equations_of<Coupling>>(member());
  }

 private:
  const team_tables<T>& team_;
  const resident_network<T>& network_;
  bool owns_;
  team_place place_;
  int degree_;
  unsigned turn_ = 0;
  int total_turn_ = 0;
};

template <class Coupling, class Arguments, class T>
__global__ void __launch_bounds__(max_team_threads(sizeof(typename Coupling::value)), 1)
    team_kernel(const __grid_constant__ team_arguments<Arguments, T> arguments) {
  using equations_type = equations_of<Coupling>;
  const resident_network<T>& network = arguments.given.network;
  open_team<Coupling>(arguments.team, network.links);
  const team_seat<Coupling, T> seat(arguments.team, network);
  // The shuffle tells the compiler that a warp's lanes agree.
  if (__shfl_sync(~0U, threadIdx.x, 0) < seat.node_threads()) {
    held_equations<equations_type> equations = seat.equations();
    const read_from_registers<equations_type, T> reader(equations, network.per_node_words,
                                                        seat.node());
    take_steps(resident_node<Coupling, team_seat<Coupling, T>, T>(network, equations, reader, seat),
               arguments.given);
    if (threadIdx.x == 0) own_team<T>().has_ended = true;
    meet_in_block();
  } else {
    for (unsigned turn = 0; add_up_links<Coupling, T>(seat.equations(), turn);) ++turn;
  }
  if (arguments.team.kind == team_kind::cluster) cluster_gather::close();
}

}  // namespace rhodes::detail
