// LU factors and inverses by cuBLAS, or for a few large matrices by cuSOLVER.
#include <rhodes/linalg/identity.hpp>
#include <rhodes/linalg/vendor.cuh>

namespace rhodes::detail {
namespace {

// Judges the pivots, and turns the interchanges into an order of rows.
template <class T>
struct judge_factors {
  batch<T> factors;
  const int* swaps;
  int* rows;
  status* statuses;

  __device__ void operator()(index_t slot) const {
    const int n = factors.rows;
    bool unusable = false;
    for (int j = threadIdx.x; j < n; j += member_block::threads) {
      unusable |= !is_usable(factors, slot, j);
      rows[slot * n + j] = row_that_ends_at(j, swaps + slot * n);
    }
    status verdict = status::ok;
    if (member_block::any(unusable))
      verdict = member_block::is_finite(factors, slot) ? status::singular : status::not_finite;
    if (threadIdx.x == 0) statuses[slot] = verdict;
  }

  __device__ static int row_that_ends_at(int place, const int* swaps) {
    int row = swaps[place] - 1;
    for (int k = place - 1; k >= 0; --k) row = row == swaps[k] - 1 ? k : row;
    return row;
  }
};

template <class T>
struct spoil_failures {
  batch<T> out;
  const status* statuses;

  __device__ void operator()(index_t slot) const {
    if (statuses[slot] == status::ok) return;
    member_block::share(out, slot, [](T& entry) { entry = number_format<T>::nan; });
  }
};

// Factors `a` in `work`.
template <class T>
void eliminate(const context& ctx, const batch<const T>& a, const batch<T>& work, int* rows,
               status* statuses) {
  const int n = work.rows;
  const auto count = static_cast<int>(work.count);
  if (work.data != a.data) fill(ctx, count, work, copy_of<T>{a});
  const buffer<int> swaps(ctx, index_t{count} * n);
  const buffer<int> info(ctx, count);
  const buffer<T*> pointers(ctx, tuning::pivots_singly(n, count) ? 0 : count);
  const vendor_matrices<T> factors = for_vendor(ctx, work, pointers.data());
  (factors.each != nullptr ? blas_routines<T>::lu : solver_routines<T>::lu)(
      ctx, count, n, factors, swaps.data(), info.data());
  for_each_member(ctx, count, judge_factors<T>{work, swaps.data(), rows, statuses});
}

template <class T>
void eliminate(const context& ctx, const lu_job<T>& job, const batch<T>& work) {
  const int n = work.rows;
  if (job.rows != nullptr) {
    eliminate(ctx, job.a, work, job.rows, job.statuses);
    if (work.data != job.out.data) fill(ctx, work.count, job.out, copy_of<T>{work});
  } else {
    // A' X' = I, so that X A is the product that is nearest the identity.
    const buffer<int> rows(ctx, work.count * n);
    const batch<T> x = job.out.transposed();
    eliminate(ctx, job.a.transposed(), work, rows.data(), job.statuses);
    set_identity(ctx, x.is_column_major() ? x : job.out);
    run_job(ctx, substitution_job<T>{work, work, true, gapless(rows.values(), work.count, n, 1), x,
                                     x, job.statuses, true});
  }
  for_each_member(ctx, work.count, spoil_failures<T>{job.out, job.statuses});
}

}  // namespace

template <real T>
void by_vendor<T>::run(const context& ctx, const lu_job<T>& job) {
  const int n = job.a.rows;
  const bool inverts = job.rows == nullptr;
  const index_t square = !inverts && job.out.is_column_major() ? 0 : index_t{n} * n;
  const int size = vendor_chunk<T>(ctx, job.out.count, square + n);
  const buffer<T> squares(ctx, size * square);
  in_chunks(job.out.count, size, nullptr, [&](const chunk& members) {
    const lu_job<T> part{
        job.a.members(members.first, members.count), job.out.members(members.first, members.count),
        inverts ? nullptr : job.rows + members.first * n, job.statuses + members.first};
    eliminate(ctx, part, square == 0 ? part.out : gapless(squares.values(), members.count, n, n));
  });
}

template void by_vendor<float>::run(const context&, const lu_job<float>&);
template void by_vendor<double>::run(const context&, const lu_job<double>&);

}  // namespace rhodes::detail
