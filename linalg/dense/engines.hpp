// Who does a job. Nothing here checks its arguments.
#pragma once

#include <rhodes/linalg/dense/jobs.hpp>
#include <rhodes/linalg/dense/shape.hpp>

namespace rhodes::detail {

/// Eigen, a member to a thread.
template <real T>
struct on_cpu {
  static void run(const context& ctx, const cholesky_job<T>& job);
  static void run(const context& ctx, const lu_job<T>& job);
  static void run(const context& ctx, const substitution_job<T>& job);
  static void multiply(const context& ctx, batch<const T> a, batch<const T> b, batch<T> out);
};

/// Rhodes's own kernels. They return false, having done nothing, for a job that is too large for
/// the chip or that the vendor's libraries do faster.
template <real T>
bool run_in_registers(const context& ctx, const cholesky_job<T>& job);
template <real T>
bool run_in_registers(const context& ctx, const lu_job<T>& job);
template <real T>
bool run_in_registers(const context& ctx, const substitution_job<T>& job);

/// cuSOLVER and cuBLAS.
template <real T>
struct by_vendor {
  static void run(const context& ctx, const cholesky_job<T>& job);
  static void run(const context& ctx, const lu_job<T>& job);
  static void run(const context& ctx, const substitution_job<T>& job);
  static void multiply(const context& ctx, batch<const T> a, batch<const T> b, batch<T> out,
                       bool subtracts = false);
};

template <real T, template <class> class Job>
void run_job(const context& ctx, const Job<T>& job) {
#ifdef RHODES_WITH_CUDA
  if (ctx.on_gpu()) return run_in_registers(ctx, job) ? void() : by_vendor<T>::run(ctx, job);
#endif
  on_cpu<T>::run(ctx, job);
}

/// out = A B for each member, all three column-major.
template <real T>
void multiply(const context& ctx, std::type_identity_t<batch<const T>> a,
              std::type_identity_t<batch<const T>> b, batch<T> out) {
#ifdef RHODES_WITH_CUDA
  if (ctx.on_gpu()) return by_vendor<T>::multiply(ctx, a, b, out);
#endif
  on_cpu<T>::multiply(ctx, a, b, out);
}

/// How many members of `bytes` each to work on at a time, in a workspace of at most `max_bytes`
/// that also suits the memory left. It is at least 1.
index_t members_per_chunk(const context& ctx, index_t count, double bytes, double max_bytes);

}  // namespace rhodes::detail
