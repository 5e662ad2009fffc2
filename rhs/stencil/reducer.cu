#include <rhodes/rhs/stencil/reducer.hpp>

#ifdef __CUDACC__
#include <rhodes/rhs/block_fold.cuh>
#endif

#include <algorithm>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr index_t fan_in = 32;
constexpr int max_folding_threads = 1024;

template <real T>
double factor_of(const reduction<T>& job) {
  return job.kind == pass_kind::mean ? 1 / static_cast<double>(job.open_cells) : 1;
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

#ifdef __CUDACC__
// The same for one result, with a block for each member.
template <class T>
__global__ void __launch_bounds__(max_folding_threads)
    folding_kernel(const __grid_constant__ folding<const double, T> job) {
  const double* const own = job.terms.first + blockIdx.x * job.terms.stride;
  double total = neutral_for(job.kind);
#pragma unroll 8
  for (index_t i = threadIdx.x; i < job.terms.count; i += blockDim.x)
    total = folded(job.kind, total, own[i]);
  total = fold_over_block(job.kind, total);
  if (threadIdx.x == 0)
    job.results.first[blockIdx.x * job.results.stride] = static_cast<T>(job.factor * total);
}
#endif

}  // namespace

template <real T>
field_reducer<T>::field_reducer(const context& ctx, index_t terms, index_t totals, index_t members)
    : room_(std::max({divide_up(terms, fan_in), totals, index_t{ctx.ranks().size()}})),
      partial_(ctx, members * room_) {}

// Each round works in place: a result replaces the first of its terms.
template <real T>
void field_reducer<T>::run(const context& ctx, const reduction<T>& job, view<const T> terms) const {
  member_values<double> left{partial_.data() + job.place * room_, divide_up(terms.size(), fan_in),
                             room_};
  ctx.for_each(job.members * left.count,
               folding<const T, double>{job.kind, {terms.data(), terms.size(), job.stride}, left});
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
  ctx.for_each(job.members,
               folding<double, T>{job.kind, left, {job.result, 1, job.stride}, factor_of(job)});
}

template <real T>
void field_reducer<T>::run(const context& ctx, const reduction<T>& job, index_range totals) const {
  const auto threads = static_cast<int>(
      std::min<index_t>(divide_up(totals.count, warp_lanes) * warp_lanes, max_folding_threads));
  gpu_of(ctx).launch(
      RHODES_KERNEL(folding_kernel<T>), {job.members, threads},
      folding<const double, T>{job.kind,
                               {room_of(job.place).data() + totals.first, totals.count, room_},
                               {job.result, 1, job.stride},
                               factor_of(job)});
}

template class field_reducer<float>;
template class field_reducer<double>;

}  // namespace rhodes::detail
