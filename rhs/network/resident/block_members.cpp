#include <rhodes/rhs/network/resident/block_members.hpp>

namespace rhodes::detail {
namespace {

std::vector<link_head> heads_of(const incoming_links& links) {
  std::vector<link_head> heads(links.nodes());
  for (int node = 0; node < links.nodes(); ++node) {
    for (int k = 0; k < link_head::size; ++k) {
      heads[node].sources[k] =
          k < links.degree(node) ? links.sources[links.offsets[node] + k] : link_head::none;
    }
  }
  return heads;
}

}  // namespace

template <real T>
block_members<T>::block_members(const network_problem& problem, const coupling_kernels<T>& kernels)
    : context_(problem.ctx) {
  const auto& [ctx, graph, model, options] = problem;
  const int bytes = model.variables * model.scalar_bytes;
  const bool is_wide = bytes <= 8 && graph.nodes > max_resident_threads * tuning::max_several_nodes;
  const several_nodes_shape block(bytes, is_wide);
  const int room = block.threads * block.nodes_each;
  const bool may_gather =
      options.formulation == formulation::automatic || options.formulation == formulation::gather;
  if (!ctx.on_gpu() || !may_gather || model.is_delayed || graph.nodes == 0 || graph.nodes > room ||
      graph.max_degree > tuning::max_several_nodes_degree ||
      graph.mean_degree() > tuning::max_several_nodes_mean_degree)
    return;
  shape_ = {.threads = block.threads,
            .shared_bytes = graph.nodes * kernels.heard_width * sizeof(T)};
  if (shape_.shared_bytes > gpu_of(ctx).properties().shared_bytes_per_block) return;
  const std::size_t with_start = shape_.shared_bytes + graph.nodes * model.variables * sizeof(T);
  has_room_for_start_ = with_start <= gpu_of(ctx).properties().shared_bytes_per_block * 3 / 4;
  if (has_room_for_start_) shape_.shared_bytes = with_start;
  kernel_ = is_wide ? kernels.more_nodes : kernels.several_nodes;
  nanoseconds_per_stage_ = 2000 + 2 * (graph.nodes * model.variables + graph.links);
}

template <real T>
bool block_members<T>::suits(index_t members) const {
  return kernel_ != nullptr && members > 1 &&
         members * tuning::multiprocessors_per_member >=
             gpu_of(context_).properties().multiprocessors;
}

template <real T>
resident_plan block_members<T>::plan(const tableau& method, const graph& topology) {
  const index_t at_once = gpu_of(context_).resident_blocks(kernel_, shape_);
  if (at_once == 0) return {.reason = "the resident kernel does not fit the GPU"};
  if (heads_.size() == 0) heads_ = {context_, heads_of({topology, false})};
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
  gpu_of(context_).launch(
      kernel_, shape, several_nodes_arguments<T>{arguments, heads_.data(), has_room_for_start_});
}

template class block_members<float>;
template class block_members<double>;

}  // namespace rhodes::detail
