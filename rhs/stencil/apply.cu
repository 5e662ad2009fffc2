#include <rhodes/rhs/stencil/apply.hpp>

#include <rhodes/methods/step_control.hpp>
#include <rhodes/rhs/stencil/cpu/tiled_apply.hpp>

#include <algorithm>
#include <bit>

namespace rhodes::detail {
namespace {

template <real T>
void list_streams(apply_arguments<T>& arguments, std::size_t cache_bytes) {
  const stage<T>& work = arguments.work;
  const auto add = [&](const T* first, int fields) {
    const T** const end = arguments.streams + arguments.stream_count;
    if (first == nullptr || std::find(arguments.streams, end, first) != end) return;
    for (int k = 0; k < fields && arguments.stream_count < max_streams; ++k)
      arguments.streams[arguments.stream_count++] = first + k * arguments.grid.size;
  };
  add(work.input, arguments.state_fields);
  add(arguments.auxiliary, arguments.filled_fields - arguments.state_fields);
  for (const combination<T>* sum : {&work.next, &work.extra}) {
    add(sum->base, arguments.state_fields);
    for (int j = 0; j < sum->terms; ++j) add(sum->vectors[j], arguments.state_fields);
  }
  const index_t bytes_per_cell = arguments.stream_count * index_t{sizeof(T)};
  arguments.lookahead =
      static_cast<index_t>(cache_bytes) / tuning::lookaheads_in_cache / bytes_per_cell;
  if (work.members.count > 1 ||
      arguments.grid.size * bytes_per_cell < static_cast<index_t>(cache_bytes))
    arguments.stream_count = 0;
}

template <real T>
index_t lay_out_blocks(const compiled_apply<T>& apply, apply_arguments<T>& arguments,
                       apply_cuts cuts) {
  const int* cells = arguments.grid.cells;
  // In one dimension a block has no other row to give threads to.
  const unsigned columns = cells[1] == 1
                               ? tuning::block_threads
                               : std::min<unsigned>(warp_lanes, std::bit_ceil<unsigned>(cells[0]));
  arguments.columns_log2 = std::countr_zero(columns);
  const bool is_noisy = arguments.work.forced.is_noisy();
  const index_t along_x =
      divide_up(cells[0], (is_noisy ? 1 : apply.cells_per_thread) << arguments.columns_log2);
  const index_t along_y = divide_up(cells[1], tuning::block_threads >> arguments.columns_log2);
  arguments.blocks_along[0] = static_cast<unsigned>(along_x);
  arguments.blocks_along[1] = static_cast<unsigned>(along_y);
  // Only with such a block do the others leave the cells at the sides alone.
  const auto at_boundaries =
      max<index_t>(arguments.boundary_count, cuts.low + cuts.high > 0 ? 1 : 0);
  arguments.boundary_blocks =
      static_cast<unsigned>(divide_up(at_boundaries, tuning::block_threads));
  return arguments.boundary_blocks + along_x * along_y * cells[2];
}

template <real T>
void apply_on_gpu(const context& ctx, const compiled_apply<T>& apply, apply_arguments<T>& arguments,
                  apply_cuts cuts) {
  const index_t blocks = lay_out_blocks(apply, arguments, cuts);
  list_streams(arguments, gpu_of(ctx).properties().cache_bytes);
  gpu_of(ctx).launch(
      arguments.work.forced.is_noisy() ? apply.noisy_gpu : apply.gpu,
      {.blocks = blocks, .threads = tuning::block_threads, .members = arguments.work.members.count},
      arguments);
}

}  // namespace

template <real T>
void run_apply(const context& ctx, const compiled_apply<T>& apply, apply_arguments<T> arguments,
               apply_cuts cuts) {
  if (ctx.on_gpu()) return apply_on_gpu(ctx, apply, arguments, cuts);
  apply.tiles->run(ctx, arguments, cuts);
}

template <real T>
index_t blocks_of_apply(const compiled_apply<T>& apply, apply_arguments<T> arguments) {
  return lay_out_blocks(apply, arguments, {});
}

template void run_apply(const context&, const compiled_apply<float>&, apply_arguments<float>,
                        apply_cuts);
template void run_apply(const context&, const compiled_apply<double>&, apply_arguments<double>,
                        apply_cuts);
template index_t blocks_of_apply(const compiled_apply<float>&, apply_arguments<float>);
template index_t blocks_of_apply(const compiled_apply<double>&, apply_arguments<double>);

}  // namespace rhodes::detail
