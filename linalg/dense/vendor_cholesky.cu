// Cholesky factors that are too large for the chip, by panels or by cuSOLVER: in the caller's
// memory if the factor is wanted, else in chunks.
#include <rhodes/linalg/dense/vendor.cuh>

namespace rhodes::detail {
namespace {

template <class T>
struct lower_triangle : copy_of<T> {
  chunk members;
  T jitter;
  bool fills_all;

  // A panel's product reads the whole of its square on the diagonal.
  __device__ bool skips(index_t /*slot*/, int top, int left) const {
    return !fills_all && left / tuning::panel_columns > top / tuning::panel_columns;
  }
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

// The same for a factor that was made where it is wanted.
template <class T>
struct finish_in_place {
  batch<T> l;
  const status* statuses;

  __device__ void operator()(index_t member, int line, int lane) const {
    const int n = l.rows;
    const bool failed = statuses[member] != status::ok;
    const bool by_columns = l.is_column_major();
    T* entries = by_columns ? &l(member, 0, line) : &l(member, line, 0);
    const int end = failed || !by_columns ? n : line;
    for (int i = (failed || by_columns ? 0 : line + 1) + lane; i < end; i += warp_lanes)
      entries[i] = failed ? number_format<T>::nan : 0;
  }
};

template <class T>
struct cholesky_chunk {
  cholesky_job<T> job;
  chunk members;
  batch<T> work;
  batch<T> diagonal;  ///< Of K, but NaN for a line that is not finite.
  batch<T> z;         ///< y - mean, and then L^-1 of that.
  int* info;          ///< Positive if cuSOLVER met a pivot that is not positive.
  status* unread;
};

template <class T>
struct note_inputs : cholesky_chunk<T> {
  __device__ void operator()(index_t slot, int line, int lane) const {
    const batch<T>& k = this->work;
    const bool by_columns = k.is_column_major();
    const T* entries = by_columns ? &k(slot, line, line) : &k(slot, line, 0);
    const int length = by_columns ? k.rows - line : line + 1;
    bool broken = false;
#pragma unroll 4
    for (int i = lane; i < length; i += warp_lanes) broken |= !is_number(entries[i]);
    broken = __any_sync(~0U, broken);
    if (lane != 0) return;
    this->diagonal(slot, line) = broken ? number_format<T>::nan : k(slot, line, line);
    this->z(slot, line) = this->job.residual(this->members[slot], line);
    if (line == 0) this->info[slot] = 0;
  }
};

template <class T>
struct judge : cholesky_chunk<T> {
  __device__ void operator()(index_t slot) const {
    const int n = this->work.rows;
    T logarithm = 0;
    T distance = 0;
    bool unusable = this->info[slot] != 0;
    bool broken = false;
    for (int j = threadIdx.x; j < n; j += member_block::threads) {
      const T root = this->work(slot, j, j);
      unusable |= !is_usable(root * root, this->diagonal(slot, j));
      broken |= !is_number(this->diagonal(slot, j));
      logarithm += 2 * log(root);
      distance += this->z(slot, j) * this->z(slot, j);
    }
    logarithm = member_block::sum(logarithm);
    distance = member_block::sum(distance);
    const status verdict = member_block::any(broken)     ? status::not_finite
                           : member_block::any(unusable) ? status::indefinite
                                                         : status::ok;
    if (threadIdx.x == 0) this->job.conclude(this->members[slot], verdict, distance, logarithm);
  }
};

// From left to right: cuBLAS brings a panel up to date, and the kernels on the chip finish it.
template <class T>
void factor_by_panels(const context& ctx, const batch<T>& k, status* unread) {
  for (int left = 0; left < k.rows; left += tuning::panel_columns) {
    const int width = std::min(tuning::panel_columns, k.rows - left);
    const int below = k.rows - left - width;
    const batch<T> square = k.block(left, left, width, width);
    if (left > 0) {
      by_vendor<T>::multiply(ctx, k.block(left, 0, width + below, left),
                             k.block(left, 0, width, left).transposed(),
                             k.block(left, left, width + below, width), true);
    }
    run_job(ctx, cholesky_job<T>{.count = k.count, .k = square, .l = square, .statuses = unread});
    if (below == 0) break;
    const batch<T> rest = k.block(left + width, left, below, width).transposed();
    run_job(ctx,
            substitution_job<T>{
                .lower = square, .b = rest, .x = rest, .statuses = unread, .keeps_failures = true});
  }
}

template <class T>
void factor_chunk(const context& ctx, const cholesky_chunk<T>& part, bool in_l) {
  const auto& [job, members, work, diagonal, z, info, unread] = part;
  const int n = work.rows;
  // cuBLAS's trsv loads entries past the end of a column, which it then does not use.
  const bool fills_all = tuning::substitutes_singly(n, 1, members.count);
  if (!in_l || job.k.data != job.l.data)
    fill(ctx, members.count, work, lower_triangle<T>{{job.k}, members, job.jitter, fills_all});
  for_each_line(ctx, work.count, n, note_inputs<T>{part});
  if (tuning::factors_singly(n, work.count)) {
    solver_routines<T>::cholesky(ctx, members.count, n, !work.is_column_major(),
                                 for_vendor(ctx, work), info);
  } else {
    factor_by_panels(ctx, work, unread);
  }
  if (job.y.data != nullptr)
    run_job(ctx, substitution_job<T>{.lower = work, .b = z, .x = z, .statuses = unread});
  for_each_member(ctx, members.count, judge<T>{part});
  if (in_l) {
    for_each_line(ctx, work.count, n, finish_in_place<T>{work, job.statuses + members.first});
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
  const buffer<status> unread(ctx, size);
  in_chunks(count, size, listed.data(), [&](const chunk& members) {
    const batch<T> both = gapless(lines.values(), members.count, n, 2);
    factor_chunk<T>(ctx,
                    {job, members,
                     in_l ? job.l.members(members.first, members.count)
                          : gapless(squares.values(), members.count, n, n),
                     both.block(0, 0, n, 1), both.block(0, 1, n, 1), info.data(), unread.data()},
                    in_l);
  });
}

template void by_vendor<float>::run(const context&, const cholesky_job<float>&);
template void by_vendor<double>::run(const context&, const cholesky_job<double>&);

}  // namespace rhodes::detail
