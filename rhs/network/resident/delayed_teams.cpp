#include <rhodes/rhs/network/resident/delayed_teams.hpp>

#include <rhodes/rhs/network/resident/team_arguments.hpp>

#include <algorithm>

namespace rhodes::detail {

template <real T>
delayed_teams<T>::delayed_teams(const network_problem& problem, kernel_handle kernel,
                                std::span<const double> lengths)
    : problem_(problem),
      kernel_(kernel),
      shortest_length_(lengths.empty() ? 0 : std::ranges::min(lengths)) {}

template <real T>
launch_shape delayed_teams<T>::shape_for(int warps_per_row) const {
  constexpr int threads = tuning::across_members_threads;
  return {.blocks = divide_up(problem_.graph.nodes * warps_per_row * warp_lanes, threads),
          .threads = threads,
          .shared_bytes = warps_per_row > 1 ? sizeof(T) * threads * problem_.model.term_width : 0,
          .cooperative = true};
}

template <real T>
resident_plan delayed_teams<T>::plan(const tableau& method, const sweep_shape& sweep) const {
  if (!bar_to_residence(problem_, kernel_).empty() || !interleaves_history(problem_, sweep))
    return {};
  gpu_backend& gpu = gpu_of(problem_.ctx);
  const launch_shape shape = shape_for(warps_per_row(problem_, sweep.members));
  // A launch for each stage costs little beside the work of a sweep that the GPU cannot hold.
  const index_t blocks = shape.blocks * divide_up(sweep.members, warp_lanes);
  if (!gpu.properties().cooperative_launch ||
      blocks > index_t{tuning::across_members_blocks} * gpu.properties().multiprocessors ||
      blocks > gpu.resident_blocks(kernel_, shape))
    return {};
  const char* const reason = "the GPU's registers hold all members, with 32 to a warp";
  const index_t nanoseconds_per_stage = 5000 + 500 * index_t{problem_.graph.max_degree};
  return {.possible = true,
          .reason = reason,
          .longest_run = tuning::max_steps_per_run,
          .members = {
              .possible = true,
              .reason = reason,
              .max_members = sweep.members,
              .side_by_side = sweep.members,
              .attempt_work = nanoseconds_per_stage * method.stages,
              .workspace = 2 * problem_.graph.nodes * problem_.model.variables * index_t{sizeof(T)},
              .interleaves_history = true}};
}

template <real T>
void delayed_teams<T>::run(const sweep_shape& sweep, const forced_arguments<T>& given,
                           const link_delays& delays, index_t members) const {
  const context& ctx = problem_.ctx;
  const int warps = warps_per_row(problem_, sweep.members);
  launch_shape shape = shape_for(warps);
  shape.members = divide_up(members, warp_lanes);
  const buffer<T> inputs(ctx, 2 * members * problem_.graph.nodes * problem_.model.variables);
  const auto barriers = zeroed_buffer<unsigned>(ctx, shape.members * team_barrier_stride);
  gpu_of(ctx).launch(kernel_, shape,
                     delayed_team_arguments<T>{given, delays, shortest_length_, warps,
                                               inputs.data(), barriers.data()});
}

template class delayed_teams<float>;
template class delayed_teams<double>;

}  // namespace rhodes::detail
