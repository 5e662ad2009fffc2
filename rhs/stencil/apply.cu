#include <rhodes/rhs/stencil/apply.hpp>

#include <rhodes/methods/step_control.hpp>
#include <rhodes/rhs/stencil/cpu/tiled_apply.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr index_t fan_in = 32;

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
void apply_on_gpu(const context& ctx, const compiled_apply<T>& apply, apply_arguments<T>& arguments,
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
  list_streams(arguments, gpu_of(ctx).properties().cache_bytes);
  // Only with such a block do the others leave the cells at the sides alone.
  const auto at_boundaries =
      max<index_t>(arguments.boundary_count, cuts.low + cuts.high > 0 ? 1 : 0);
  arguments.boundary_blocks =
      static_cast<unsigned>(divide_up(at_boundaries, tuning::block_threads));
  gpu_of(ctx).launch(is_noisy ? apply.noisy_gpu : apply.gpu,
                     {.blocks = arguments.boundary_blocks + along_x * along_y * cells[2],
                      .threads = tuning::block_threads,
                      .members = arguments.work.members.count},
                     arguments);
}

/// So many values of each member.
template <class X>
struct member_values {
  X* first;
  index_t count;
  index_t stride;
};

// A member's result i combines its terms i, i + results, i + 2 results, and so on.
template <class Term, class Result>
struct folding {
  pass_kind kind;
  member_values<Term> terms;
  member_values<Result> results;
  double factor = 1;

  RHODES_FN void operator()(index_t item) const {
    const index_t member = item / results.count;
    const index_t i = item - member * results.count;
    const Term* own = terms.first + member * terms.stride;
    double total = own[i];
    for (index_t j = i + results.count; j < terms.count; j += results.count)
      total = folded(kind, total, own[j]);
    results.first[member * results.stride + i] = static_cast<Result>(factor * total);
  }
};

}  // namespace

template <real T>
void run_apply(const context& ctx, const compiled_apply<T>& apply, apply_arguments<T> arguments,
               apply_cuts cuts) {
  if (ctx.on_gpu()) return apply_on_gpu(ctx, apply, arguments, cuts);
  apply.tiles->run(ctx, arguments, cuts);
}

template <real T>
field_reducer<T>::field_reducer(const context& ctx, index_t cells, index_t members)
    : room_(max<index_t>(divide_up(cells, fan_in), ctx.ranks().size())),
      partial_(ctx, members * room_) {}

// Each round works in place: a result replaces the first of its terms.
template <real T>
void field_reducer<T>::run(const context& ctx, const reduction<T>& job) const {
  member_values<double> left{partial_.data() + job.place * room_,
                             divide_up(job.terms.size(), fan_in), room_};
  ctx.for_each(
      job.members * left.count,
      folding<const T, double>{job.kind, {job.terms.data(), job.terms.size(), job.stride}, left});
  const auto fold_to = [&](index_t count) {
    const member_values<double> fewer{left.first, count, room_};
    ctx.for_each(job.members * count,
                 folding<double, double>{job.kind, std::exchange(left, fewer), fewer});
  };
  while (left.count > fan_in) fold_to(divide_up(left.count, fan_in));
  if (ctx.ranks().size() > 1) {
    fold_to(min<index_t>(left.count, 1));
    const std::vector<double> all = ctx.ranks().join(ctx.to_host(view(left.first, left.count)));
    left.count = std::ssize(all);
    copy_bytes(ctx, all.data(), left.first, all.size() * sizeof(double));
    ctx.synchronize();
  }
  const double factor = job.kind == pass_kind::mean ? 1 / static_cast<double>(job.open_cells) : 1;
  ctx.for_each(job.members,
               folding<double, T>{job.kind, left, {job.result, 1, job.stride}, factor});
}

template void run_apply(const context&, const compiled_apply<float>&, apply_arguments<float>,
                        apply_cuts);
template void run_apply(const context&, const compiled_apply<double>&, apply_arguments<double>,
                        apply_cuts);
template class field_reducer<float>;
template class field_reducer<double>;

}  // namespace rhodes::detail
