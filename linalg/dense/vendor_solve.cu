// Triangular solves and products by cuBLAS.
#include <rhodes/linalg/dense/vendor.cuh>

#include <utility>

namespace rhodes::detail {
namespace {

template <class T>
struct permuted_sides : copy_of<T> {
  substitution_job<T> job;
  __device__ T operator()(index_t slot, int i, int j) const { return job.source(slot, i, j); }
};

template <class T>
struct judge_solution {
  substitution_job<T> job;
  __device__ void operator()(index_t slot) const {
    bool broken = false;
    int displaced = 0;
    for (int i = threadIdx.x; i < job.x.rows; i += member_block::threads) {
      broken |= !job.has_finite_pivots(slot, i);
      displaced += job.displacement(slot, i);
    }
    broken |= member_block::sum(displaced) != 0;
    const bool finite = !member_block::any(broken) && member_block::is_finite(job.x, slot);
    if (threadIdx.x == 0) job.conclude(slot, finite);
  }
};

template <class T>
void substitute(const context& ctx, const substitution_job<T>& job, const batch<T>& work) {
  const int n = work.rows;
  const auto count = static_cast<int>(work.count);
  if (work.data != job.b.data) fill(ctx, count, work, permuted_sides<T>{{job.b}, job});
  const buffer<T*> side_pointers(ctx,
                                 tuning::substitutes_singly(n, work.columns, count) ? 0 : count);
  const buffer<const T*> pointers(ctx, side_pointers.size());
  const vendor_matrices<T> sides = for_vendor(ctx, work, side_pointers.data());
  for (const bool upper : {false, true}) {
    const batch<const T>& a = upper ? job.upper : job.lower;
    if (a.data == nullptr) continue;
    // By rows, the system is X' A' = B'.
    const bool on_right = !work.is_column_major();
    const bool turned = !a.is_column_major();
    blas_routines<T>::solve(ctx, count,
                            {.on_right = on_right,
                             .upper = upper != turned,
                             .transposed = turned != on_right,
                             .unit = job.unit_lower && !upper,
                             .rows = on_right ? work.columns : n,
                             .columns = on_right ? n : work.columns},
                            for_vendor(ctx, a.members(0, count), pointers.data()), sides);
  }
  if (work.data != job.x.data) fill(ctx, count, job.x, copy_of<T>{work});
  for_each_member(ctx, count, judge_solution<T>{job});
}

}  // namespace

template <real T>
void by_vendor<T>::run(const context& ctx, const substitution_job<T>& job) {
  const batch<T>& x = job.x;
  const bool apart = job.rows.data != nullptr && job.b.data == x.data;
  const index_t values = apart ? index_t{x.rows} * x.columns : 0;
  const int size = vendor_chunk<T>(ctx, x.count, values);
  const buffer<T> room(ctx, size * values);
  in_chunks(x.count, size, nullptr, [&](const chunk& members) {
    const substitution_job<T> part = job.members(members.first, members.count);
    substitute(ctx, part,
               apart ? gapless(room.values(), members.count, x.rows, x.columns) : part.x);
  });
}

template <real T>
void by_vendor<T>::multiply(const context& ctx, batch<const T> a, batch<const T> b, batch<T> out,
                            bool subtracts) {
  if (!out.is_column_major()) {
    out = out.transposed();
    a = std::exchange(b, a.transposed()).transposed();
  }
  blas_routines<T>::multiply(
      ctx, static_cast<int>(out.count),
      {out.rows, out.columns, a.columns, !a.is_column_major(), !b.is_column_major(), subtracts},
      for_vendor(ctx, a), for_vendor(ctx, b), for_vendor(ctx, out));
}

template void by_vendor<float>::run(const context&, const substitution_job<float>&);
template void by_vendor<double>::run(const context&, const substitution_job<double>&);
template void by_vendor<float>::multiply(const context&, batch<const float>, batch<const float>,
                                         batch<float>, bool);
template void by_vendor<double>::multiply(const context&, batch<const double>, batch<const double>,
                                          batch<double>, bool);

}  // namespace rhodes::detail
