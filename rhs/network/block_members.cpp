#include <rhodes/rhs/network/block_members.hpp>

namespace rhodes::detail {

template <real T>
block_members<T>::block_members(const network_problem& problem, const network_program<T>& program,
                                bool sends_state)
    : context_(problem.ctx) {
  const auto& [ctx, graph, model, options] = problem;
  const several_nodes_shape block(model.variables * model.scalar_bytes);
  const int room = block.threads * block.nodes_each;
  const bool may_gather =
      options.formulation == formulation::automatic || options.formulation == formulation::gather;
  if (!ctx.on_gpu() || !may_gather || model.is_delayed || graph.nodes == 0 || graph.nodes > room ||
      graph.max_degree > tuning::max_several_nodes_degree ||
      graph.mean_degree() > tuning::max_several_nodes_mean_degree)
    return;
  const coupling_kernels<T>& kernels =
      program.kernels(problem.may_separate() && (options.separate == true || !sends_state));
  shape_ = {.threads = block.threads,
            .shared_bytes = graph.nodes * kernels.shown_width * sizeof(T)};
  if (shape_.shared_bytes > gpu_of(ctx).properties().shared_bytes_per_block) return;
  kernel_ = kernels.several_nodes;
  nanoseconds_per_stage_ = 2000 + 2 * (graph.nodes * model.variables + graph.links);
}

template <real T>
resident_plan block_members<T>::plan(const tableau& method, index_t members) const {
  if (kernel_ == nullptr || !method.is_subdiagonal()) return {};
  gpu_backend& gpu = gpu_of(context_);
  if (members == 1 ||
      members * tuning::multiprocessors_per_member < gpu.properties().multiprocessors)
    return {};
  const index_t at_once = gpu.resident_blocks(kernel_, shape_);
  if (at_once == 0) return {};
  const char* const reason = "a member fits one thread block, with several nodes to a thread";
  return {.possible = true,
          .reason = reason,
          .longest_run = tuning::max_steps_per_run,
          .members = {.possible = true,
                      .reason = reason,
                      .max_members = 64 * at_once,
                      .side_by_side = at_once,
                      .attempt_work = nanoseconds_per_stage_ * method.stages}};
}

template <real T>
void block_members<T>::run(const resident_arguments<T>& arguments, index_t members) const {
  launch_shape shape = shape_;
  shape.blocks = members;
  gpu_of(context_).launch(kernel_, shape, arguments);
}

template class block_members<float>;
template class block_members<double>;

}  // namespace rhodes::detail
