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
      if (rows != nullptr) rows[slot * n + j] = row_that_ends_at(j, swaps + slot * n);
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
  status* statuses;
  bool checks;  ///< Whether a result that is not finite is a failure yet to be found.

  __device__ void operator()(index_t slot) const {
    if (statuses[slot] == status::ok) {
      if (!checks || member_block::is_finite(out, slot)) return;
      if (threadIdx.x == 0) statuses[slot] = status::not_finite;
    }
    member_block::share(out, slot, [](T& entry) { entry = number_format<T>::nan; });
  }
};

template <class T>
void eliminate(const context& ctx, const lu_job<T>& job, const batch<T>& work) {
  const int n = work.rows;
  const auto count = static_cast<int>(work.count);
  const bool inverts = job.rows == nullptr;
  if (work.data != job.a.data) fill(ctx, count, work, copy_of<T>{job.a});
  const buffer<int> swaps(ctx, index_t{count} * n);
  const buffer<int> info(ctx, count);
  const buffer<T*> pointers = pointer_room<T>(ctx, n, count);
  const vendor_matrices<T> factors = for_vendor(ctx, work, pointers.data());
  const bool batched = factors.each != nullptr;
  (batched ? blas_routines<T>::lu : solver_routines<T>::lu)(ctx, count, n, factors, swaps.data(),
                                                            info.data());
  const buffer<int> own_rows(ctx, inverts && !batched ? swaps.size() : 0);
  for_each_member(
      ctx, count,
      judge_factors<T>{work, swaps.data(), inverts ? own_rows.data() : job.rows, job.statuses});
  if (inverts && batched) {
    const buffer<T*> targets(ctx, count);
    blas_routines<T>::invert(ctx, count, n, factors, swaps.data(),
                             for_vendor(ctx, job.out, targets.data()), info.data());
  } else if (inverts) {
    set_identity(ctx, job.out);
    run_job(ctx, substitution_job<T>{work, work, true, gapless(own_rows.values(), count, n, 1),
                                     job.out, job.out, job.statuses, true});
  } else if (work.data != job.out.data) {
    fill(ctx, count, job.out, copy_of<T>{work});
  }
  for_each_member(ctx, count, spoil_failures<T>{job.out, job.statuses, inverts});
}

}  // namespace

template <real T>
void by_vendor<T>::run(const context& ctx, const lu_job<T>& job) {
  const int n = job.a.rows;
  const bool inverts = job.rows == nullptr;
  // The transpose's inverse, written by columns, is the inverse by rows.
  const bool turned = inverts && !job.out.is_column_major();
  const batch<const T> a = turned ? job.a.transposed() : job.a;
  const batch<T> out = turned ? job.out.transposed() : job.out;
  const index_t square = !inverts && out.is_column_major() ? 0 : index_t{n} * n;
  const int size = vendor_chunk<T>(ctx, out.count, square + n);
  const buffer<T> squares(ctx, size * square);
  in_chunks(out.count, size, nullptr, [&](const chunk& members) {
    const lu_job<T> part{
        a.members(members.first, members.count), out.members(members.first, members.count),
        inverts ? nullptr : job.rows + members.first * n, job.statuses + members.first};
    eliminate(ctx, part, square == 0 ? part.out : gapless(squares.values(), members.count, n, n));
  });
}

template void by_vendor<float>::run(const context&, const lu_job<float>&);
template void by_vendor<double>::run(const context&, const lu_job<double>&);

}  // namespace rhodes::detail
