// LU factors and inverses by cuBLAS, or for a few large matrices by cuSOLVER.
#include <rhodes/linalg/dense/vendor.cuh>

namespace rhodes::detail {
namespace {

// Judges a pivot, and finds which row the interchanges bring to it.
template <class T>
struct review_pivot {
  batch<T> factors;
  const int* swaps;
  int* rows;
  int* info;

  RHODES_FN void operator()(index_t item) const {
    const index_t slot = item / factors.rows;
    const auto j = static_cast<int>(item - slot * factors.rows);
    const int* own = swaps + (item - j);
    int row = own[j] - 1;
#ifdef __CUDA_ARCH__
#pragma unroll 16
#endif
    for (int k = j - 1; k >= 0; --k) row = row == own[k] - 1 ? k : row;
    rows[item] = row;
    if (!is_usable<16>(factors, slot, j)) info[slot] = 1;
  }
};

template <class T>
struct judge_factors {
  batch<T> factors;
  const int* info;
  status* statuses;

  __device__ void operator()(index_t slot) const {
    status verdict = status::ok;
    if (info[slot] != 0)
      verdict = member_block::is_finite(factors, slot) ? status::singular : status::not_finite;
    if (threadIdx.x == 0) statuses[slot] = verdict;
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

template <class T>
struct permutation : copy_of<T> {
  const int* rows;
  __device__ T operator()(index_t slot, int i, int j) const {
    return rows[slot * this->from.rows + i] == j ? 1 : 0;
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
  ctx.for_each(swaps.size(), review_pivot<T>{work, swaps.data(), rows, info.data()});
  for_each_member(ctx, count, judge_factors<T>{work, info.data(), statuses});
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
    fill(ctx, work.count, x, permutation<T>{{x}, rows.data()});
    run_job(ctx, substitution_job<T>{work, work, true, {}, x, x, job.statuses, true});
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
