// Cholesky factors by cuSOLVER: in the caller's memory if the factor is wanted, else in chunks.
#include <rhodes/linalg/vendor.cuh>

namespace rhodes::detail {
namespace {

template <class T>
struct lower_triangle : copy_of<T> {
  chunk members;
  T jitter;

  __device__ static bool skips(index_t /*slot*/, int top, int left) { return left > top; }
  __device__ T operator()(index_t slot, int i, int j) const {
    return j > i ? 0 : this->from(members[slot], i, j) + (i == j ? jitter : 0);
  }
};

template <class T>
struct final_factor : copy_of<T> {
  cholesky_job<T> job;
  chunk members;

  __device__ index_t member(index_t slot) const { return members[slot]; }
  __device__ bool skips(index_t slot, int /*top*/, int /*left*/) const {
    return !job.is_final(job.statuses[members[slot]]);
  }
  __device__ T operator()(index_t slot, int i, int j) const {
    if (job.statuses[members[slot]] != status::ok) return number_format<T>::nan;
    return j > i ? 0 : this->from(slot, i, j);
  }
};

// The same for a factor that was made where it is wanted, with a warp for each line.
template <class T>
struct finish_in_place {
  batch<T> l;
  const status* statuses;

  RHODES_FN void operator()(index_t item) const {
    const int n = l.rows;
    const index_t member = item / warp_lanes / n;
    const auto line = static_cast<int>(item / warp_lanes - member * n);
    const bool failed = statuses[member] != status::ok;
    const bool by_columns = l.is_column_major();
    T* entries = by_columns ? &l(member, 0, line) : &l(member, line, 0);
    const int end = failed || !by_columns ? n : line;
    for (int i = (failed || by_columns ? 0 : line + 1) + item % warp_lanes; i < end;
         i += warp_lanes)
      entries[i] = failed ? number_format<T>::nan : 0;
  }
};

template <class T>
struct cholesky_chunk {
  cholesky_job<T> job;
  chunk members;
  batch<T> work;
  batch<T> diagonal;  ///< Of K.
  batch<T> z;         ///< y - mean, and then L^-1 of that.
  int* info;
};

template <class T>
struct note_inputs : cholesky_chunk<T> {
  RHODES_FN void operator()(index_t e) const {
    const index_t slot = e / this->work.rows;
    const auto i = static_cast<int>(e - slot * this->work.rows);
    this->diagonal(slot, i) = this->work(slot, i, i);
    this->z(slot, i) = this->job.residual(this->members[slot], i);
  }
};

// cuSOLVER may report nothing for a NaN, and stops at the first pivot that is not positive.
template <class T>
struct judge : cholesky_chunk<T> {
  __device__ void operator()(index_t slot) const {
    const auto& [job, members, work, diagonal, z, info] =
        *static_cast<const cholesky_chunk<T>*>(this);
    __shared__ int first_bad;
    const int n = work.rows;
    if (threadIdx.x == 0) first_bad = info[slot] > 0 ? info[slot] - 1 : n;
    __syncthreads();
    T logarithm = 0;
    T distance = 0;
    bool broken = false;
    for (int j = threadIdx.x; j < n; j += member_block::threads) {
      const T root = work(slot, j, j);
      if (!is_usable(root * root, diagonal(slot, j), n)) atomicMin(&first_bad, j);
      broken |= !is_number(diagonal(slot, j));
      logarithm += 2 * log(root);
      distance += z(slot, j) * z(slot, j);
    }
    logarithm = member_block::sum(logarithm);
    distance = member_block::sum(distance);
    status verdict = status::ok;
    if (first_bad < n) {
      for (int j = threadIdx.x; j < first_bad; j += member_block::threads)
        broken |= !is_number(work(slot, first_bad, j));
      verdict = member_block::any(broken) ? status::not_finite : status::indefinite;
    }
    if (threadIdx.x == 0) job.conclude(members[slot], verdict, distance, logarithm);
  }
};

template <class T>
void factor_chunk(const context& ctx, const cholesky_chunk<T>& part, bool in_l) {
  const auto& [job, members, work, diagonal, z, info] = part;
  const int n = work.rows;
  if (!in_l || job.k.data != job.l.data)
    fill(ctx, members.count, work, lower_triangle<T>{{job.k}, members, job.jitter});
  ctx.for_each(index_t{members.count} * n, note_inputs<T>{part});
  const buffer<T*> pointers(ctx, tuning::factors_singly(n, members.count) ? 0 : members.count);
  solver_routines<T>::cholesky(ctx, members.count, n, !work.is_column_major(),
                               for_vendor(ctx, work, pointers.data()), info);
  if (job.y.data != nullptr) {
    const buffer<status> unread(ctx, members.count);
    run_job(ctx, substitution_job<T>{.lower = work, .b = z, .x = z, .statuses = unread.data()});
  }
  for_each_member(ctx, members.count, judge<T>{part});
  if (in_l) {
    ctx.for_each(work.count * n * warp_lanes,
                 finish_in_place<T>{work, job.statuses + members.first});
  } else if (job.l.data != nullptr) {
    fill(ctx, members.count, job.l, final_factor<T>{{work}, job, members});
  }
}

// This waits.
template <class T>
std::vector<index_t> members_to_retry(const context& ctx, const cholesky_job<T>& job) {
  const std::vector<status> all = ctx.to_host(view<status>(job.statuses, job.count));
  std::vector<index_t> failed;
  for (index_t member = 0; member < job.count; ++member) {
    if (all[member] == status::indefinite) failed.push_back(member);
  }
  return failed;
}

}  // namespace

template <real T>
void by_vendor<T>::run(const context& ctx, const cholesky_job<T>& job) {
  const buffer<index_t> listed =
      job.is_retry ? buffer<index_t>(ctx, members_to_retry(ctx, job)) : buffer<index_t>();
  const index_t count = job.is_retry ? listed.size() : job.count;
  if (count == 0) return;
  const int n = job.k.rows;
  const bool in_l = job.l.data != nullptr && job.is_last && !job.is_retry;
  const index_t square = in_l ? 0 : index_t{n} * n;
  const int size = vendor_chunk<T>(ctx, count, square + 2 * n);
  const buffer<T> squares(ctx, size * square);
  const buffer<T> lines(ctx, index_t{size} * 2 * n);
  const buffer<int> info(ctx, size);
  in_chunks(count, size, listed.data(), [&](const chunk& members) {
    const batch<T> both = gapless(lines.values(), members.count, n, 2);
    factor_chunk<T>(ctx,
                    {job, members,
                     in_l ? job.l.members(members.first, members.count)
                          : gapless(squares.values(), members.count, n, n),
                     both.block(0, 0, n, 1), both.block(0, 1, n, 1), info.data()},
                    in_l);
  });
}

template void by_vendor<float>::run(const context&, const cholesky_job<float>&);
template void by_vendor<double>::run(const context&, const cholesky_job<double>&);

}  // namespace rhodes::detail
