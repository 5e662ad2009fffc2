#include <rhodes/rhs/network/reducer.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

constexpr index_t least_nodes_in_piece = 1024;
constexpr index_t max_reduced_pieces = 1024;

}  // namespace

template <real T>
node_reducer<T>::node_reducer(const context& ctx, const reduction_program<T>& program,
                              index_t nodes)
    : context_(ctx),
      program_(program),
      pieces_(ctx.on_gpu() ? std::min(divide_up(nodes, least_nodes_in_piece), max_reduced_pieces)
                           : divide_up(nodes, tuning::cpu_grain)) {
  make_room(1);
}

template <real T>
void node_reducer<T>::make_room(index_t members) {
  if (program_.count == 0 || !context_.on_gpu() || pieces_ < 2 || members <= finished_.size())
    return;
  partial_ = {context_, members * pieces_ * program_.count};
  finished_ = zeroed_buffer<unsigned>(context_, members);
}

template <real T>
void node_reducer<T>::run(reduction_arguments<T> arguments) const {
  std::vector<double> on_host(context_.on_gpu() ? 0 : pieces_ * program_.count);
  arguments.partial = context_.on_gpu() ? partial_.data() : on_host.data();
  arguments.finished = finished_.data();
  for (int pass = 0; pass < program_.passes && pieces_ > 0; ++pass) {
    if (context_.on_gpu()) {
      launch_shape shape{.blocks = pieces_, .threads = tuning::block_threads};
      shape.members = arguments.members.count;
      shape.awaits_earlier = true;
      gpu_of(context_).launch(program_.gpu, shape, arguments);
      continue;
    }
    const auto loop = program_.cpu.get();
    share_ranges(context_, pieces_, 1, [&](index_t first, index_t last) {
      for (index_t piece = first; piece < last; ++piece) {
        loop(arguments, static_cast<int>(piece * tuning::cpu_grain),
             static_cast<int>(min((piece + 1) * tuning::cpu_grain, arguments.links.nodes)));
      }
    });
    loop(arguments, static_cast<int>(pieces_), static_cast<int>(pieces_));
  }
}

template class node_reducer<float>;
template class node_reducer<double>;

}  // namespace rhodes::detail
