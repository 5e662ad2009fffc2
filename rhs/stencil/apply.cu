#include <rhodes/rhs/stencil/apply.hpp>

#include <rhodes/methods/step_control.hpp>

#include <algorithm>
#include <bit>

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
  if (arguments.grid.size * bytes_per_cell < static_cast<index_t>(cache_bytes))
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
  gpu_of(ctx).launch(
      is_noisy ? apply.noisy_gpu : apply.gpu,
      {arguments.boundary_blocks + along_x * along_y * cells[2], tuning::block_threads}, arguments);
}

template <real T>
void apply_on_cpu(const context& ctx, const compiled_apply<T>& apply,
                  const apply_arguments<T>& arguments, apply_cuts cuts) {
  const int* all = arguments.grid.cells;
  const triple cells = moved({all[0], all[1], all[2]}, cuts.axis, -cuts.low - cuts.high);
  const triple size{std::min(cells[0], tuning::max_brick_columns),
                    std::min(cells[1], tuning::brick_rows),
                    std::min(cells[2], tuning::brick_planes)};
  const index_t bricks[] = {divide_up(cells[0], size[0]), divide_up(cells[1], size[1]),
                            divide_up(cells[2], size[2])};
  const index_t grain = divide_up(tuning::cpu_grain, index_t{size[0]} * size[1] * size[2]);
  const auto apply_brick = apply.cpu.get();
  for_each_range(ctx, bricks[0] * bricks[1] * bricks[2], grain, [&](index_t first, index_t last) {
    for (index_t number = first; number < last; ++number) {
      brick part{};
      index_t rest = number;
      for (int axis = 0; axis < 3; rest /= bricks[axis++]) {
        part.first[axis] = static_cast<int>(rest % bricks[axis]) * size[axis];
        part.end[axis] = std::min(cells[axis], part.first[axis] + size[axis]);
      }
      apply_brick(arguments,
                  {moved(part.first, cuts.axis, cuts.low), moved(part.end, cuts.axis, cuts.low)});
    }
  });
}

// Result i combines the terms i, i + results, i + 2 results, and so on.
template <class Term, class Result>
struct folding {
  pass_kind kind;
  view<const Term> terms;
  view<Result> results;
  double factor;

  RHODES_FN void operator()(index_t i) const {
    double total = terms[i];
    for (index_t j = i + results.size(); j < terms.size(); j += results.size()) {
      const double term = terms[j];
      total = kind == pass_kind::minimum   ? min(total, term)
              : kind == pass_kind::maximum ? max(total, term)
                                           : total + term;
    }
    results[i] = static_cast<Result>(factor * total);
  }
};

}  // namespace

template <real T>
void run_apply(const context& ctx, const compiled_apply<T>& apply, apply_arguments<T> arguments,
               apply_cuts cuts) {
  if (ctx.on_gpu()) return apply_on_gpu(ctx, apply, arguments, cuts);
  apply_on_cpu(ctx, apply, arguments, cuts);
}

double neutral_for(pass_kind kind) {
  return kind == pass_kind::minimum ? infinity : kind == pass_kind::maximum ? -infinity : 0;
}

template <real T>
field_reducer<T>::field_reducer(const context& ctx, index_t cells)
    : partial_(ctx, max<index_t>(divide_up(cells, fan_in), ctx.ranks().size())) {}

// Each round works in place: a result replaces the first of its terms.
template <real T>
view<double> field_reducer<T>::fold(const context& ctx, pass_kind kind, view<const T> terms) const {
  view<double> left = partial_.values().part(0, divide_up(terms.size(), fan_in));
  ctx.for_each(left.size(), folding<T, double>{kind, terms, left, 1});
  while (left.size() > fan_in) {
    const view<double> fewer = left.part(0, divide_up(left.size(), fan_in));
    ctx.for_each(fewer.size(), folding<double, double>{kind, left, fewer, 1});
    left = fewer;
  }
  return left;
}

template <real T>
void field_reducer<T>::run(const context& ctx, pass_kind kind, view<const T> terms,
                           index_t open_cells, T* result) const {
  view<double> left = fold(ctx, kind, terms);
  if (ctx.ranks().size() > 1) {
    const view<double> own = left.part(0, min<index_t>(left.size(), 1));
    ctx.for_each(own.size(), folding<double, double>{kind, left, own, 1});
    const std::vector<double> all = ctx.ranks().join(ctx.to_host(own));
    left = partial_.values().part(0, std::ssize(all));
    copy_bytes(ctx, all.data(), left.data(), all.size() * sizeof(double));
    ctx.synchronize();
  }
  const double factor = kind == pass_kind::mean ? 1 / static_cast<double>(open_cells) : 1;
  ctx.for_each(1, folding<double, T>{kind, left, {result, 1}, factor});
}

template void finish_tile(const stage<float>&, index_t, int, const float*);
template void finish_tile(const stage<double>&, index_t, int, const double*);
template void run_apply(const context&, const compiled_apply<float>&, apply_arguments<float>,
                        apply_cuts);
template void run_apply(const context&, const compiled_apply<double>&, apply_arguments<double>,
                        apply_cuts);
template class field_reducer<float>;
template class field_reducer<double>;

}  // namespace rhodes::detail
