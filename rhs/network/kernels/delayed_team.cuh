// Many steps of a batch whose history has the members innermost. A warp keeps one node of 32
// members in its registers, and reads its links as in across_members.cuh. The blocks that have the
// same members are a team, which meets before each stage.
#pragma once

#include <rhodes/core/device/teams.cuh>
#include <rhodes/rhs/network/kernels/across_members.cuh>
#include <rhodes/rhs/network/kernels/resident.cuh>
#include <rhodes/rhs/network/resident/team_arguments.hpp>

namespace rhodes::detail {

template <class Coupling, class T>
__global__ void __launch_bounds__(tuning::across_members_threads, tuning::across_members_blocks)
    delayed_team_kernel(const __grid_constant__ delayed_team_arguments<T> arguments) {
  using value = typename Coupling::value;
  const adjacency<T>& links = arguments.network.links;
  const history_rings<T>& past = arguments.forced.past;
  const subdiagonal_run<T>& run = arguments.subdiagonal;
  const int warp = blockIdx.x * (blockDim.x / warp_lanes) + threadIdx.x / warp_lanes;
  const int row = warp / arguments.warps_per_row;
  const int node = ::min(row, links.nodes - 1);
  const int wanted = blockIdx.y * warp_lanes + threadIdx.x % warp_lanes;
  const int member = ::min(wanted, past.slot_stride - 1);
  const bool owns = warp % arguments.warps_per_row == 0 && row == node && member == wanted;
  const member_equations own = arguments.network.equations.from(member);
  held_equations<equations_of<Coupling>> equations = own.template of<equations_of<Coupling>>(0);
  const double speed = arguments.delays.speed(own.first);
  const double steps_per_length = past.steps_per_length(speed);
  history_cursor<T> cursor(past, member, run.steps.first);

  int turn = 0;
  through_run<value>(arguments, member, node, owns, [&](int number, const value& x) {
    value dxdt;
    const value result = run.step(number, x, [&](const value& input, double time, int stage) {
      turn = 1 - turn;
      T* const inputs =
          arguments.inputs + (index_t{2} * member + turn) * links.nodes * width<value>;
      const lag<T> shortest = lag_of<T>(arguments.shortest_length * steps_per_length);
      if (owns && !cursor.locate(shortest, stage).is_stored)
        store_fields(inputs, links.nodes, node, input);
      __syncthreads();
      if (threadIdx.x == 0) meet_in_team(arguments.barriers + blockIdx.y * team_barrier_stride);
      __syncthreads();
      const Coupling coupling{{{equations, links, inputs, time, member}},
                              cursor,
                              stage,
                              arguments.delays.lengths,
                              speed,
                              steps_per_length};
      dxdt = derivative_from(
          coupling, node, input,
          terms_across_members(coupling, past, node, arguments.warps_per_row, input));
      if (arguments.forced.is_noisy()) {
        held_noise<value, T> noise(arguments.forced.noise, member, node, links.nodes);
        noise.draw(run.steps.first + number);
        dxdt = noise.added_to(dxdt, coupling.amplitude(input, coupling.site(node)), stage);
      }
      if (owns && stage == 0 && run.stages > 1)
        record_values<equations_of<Coupling>>(cursor, links.nodes, node, stage, dxdt, dxdt);
      return dxdt;
    });
    if (owns)
      record_values<equations_of<Coupling>>(cursor, links.nodes, node, run.stages - 1, dxdt,
                                            result);
    cursor.move_on();
    return result;
  });
}

}  // namespace rhodes::detail
