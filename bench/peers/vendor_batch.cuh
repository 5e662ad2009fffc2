// Batched linear algebra by direct calls of cuSOLVER and cuBLAS.
#pragma once

#include "vendor_calls.hpp"

#include <rhodes/core/state.hpp>
#include <rhodes/linalg.hpp>

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>
#include <ranges>

namespace rhodes::bench {

using detail::buffer;
using linalg::batch;

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

template <class T, class Single, class Double, class... Arguments>
void call(Single in_float, Double in_double, Arguments... arguments) {
  succeed(std::get<sizeof(T) / 8>(std::pair(in_float, in_double))(arguments...));
}

inline auto make_solver(const context& ctx) {
  auto solver = owned(cusolverDnCreate, cusolverDnDestroy);
  succeed(cusolverDnSetStream(solver.get(), ctx.stream()));
  return solver;
}

/// Column-major matrices, as Rhodes takes them and as the vendor does.
template <class T>
struct operand {
  operand(const context& ctx, int count, int rows, int columns)
      : values(ctx, index_t{count} * rows * columns),
        all(linalg::matrices(values, {count, rows, columns, linalg::order::column_major})),
        each(ctx, count) {
    std::vector<T*> pointers;
    for (int m = 0; m < count; ++m) pointers.push_back(&all(m, 0));
    each = {ctx, pointers};
  }

  state<T> values;
  batch<T> all;
  buffer<T*> each;
};

template <class T>
__global__ void sum_density(batch<T> l, batch<T> z, T* out) {
  T sum = 0;
  for (int i = threadIdx.x; i < l.rows; i += 32)
    sum -= z(blockIdx.x, i) * z(blockIdx.x, i) / 2 + std::log(l(blockIdx.x, i, i)) +
           T(0.918938533204673);
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0U, sum, gap);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

/// Each call overwrites `a`, or uses the factors that an earlier one left there.
template <class T>
struct vendor_batch {
  const context& ctx;
  cusolverDnHandle_t solver;
  int n;
  int count;
  cublasHandle_t blas = ctx.blas();
  operand<T> a{ctx, count, n, n};
  operand<T> out{ctx, count, n, n};
  buffer<int> swaps{ctx, index_t{count} * n};
  buffer<int> info{ctx, count};
  buffer<T> room{ctx, workspace_values()};
  bool singly = false;  ///< Whether the vendor is called for one member after another.

  [[nodiscard]] int workspace_values() const {
    int for_cholesky = 0;
    int for_lu = 0;
    call<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize, solver, lower, n, a.all.data,
            n, &for_cholesky);
    call<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize, solver, n, n, a.all.data, n,
            &for_lu);
    return std::max(for_cholesky, for_lu);
  }

  /// The members that the vendor takes singly: all or none.
  [[nodiscard]] auto singles() const { return std::views::iota(0, singly ? count : 0); }

  void potrf() {
    for (const int m : singles()) {
      call<T>(cusolverDnSpotrf, cusolverDnDpotrf, solver, lower, n, &a.all(m, 0), n, room.data(),
              room.size(), info.data());
    }
    if (singly) return;
    call<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, solver, lower, n, a.each.data(), n,
            info.data(), count);
  }
  void trsm(operand<T>& b, cublasOperation_t way = CUBLAS_OP_N) {
    const T one = 1;
    for (const int m : singles()) {
      call<T>(cublasStrsm, cublasDtrsm, blas, CUBLAS_SIDE_LEFT, lower, way, CUBLAS_DIAG_NON_UNIT, n,
              b.all.columns, &one, &a.all(m, 0), n, &b.all(m, 0), n);
    }
    if (singly) return;
    call<T>(cublasStrsmBatched, cublasDtrsmBatched, blas, CUBLAS_SIDE_LEFT, lower, way,
            CUBLAS_DIAG_NON_UNIT, n, b.all.columns, &one, a.each.data(), n, b.each.data(), n,
            count);
  }
  void getrf() {
    for (const int m : singles()) {
      call<T>(cusolverDnSgetrf, cusolverDnDgetrf, solver, n, n, &a.all(m, 0), n, room.data(),
              swaps.data() + m * n, info.data());
    }
    if (singly) return;
    call<T>(cublasSgetrfBatched, cublasDgetrfBatched, blas, n, a.each.data(), n, swaps.data(),
            info.data(), count);
  }
  void getrs(operand<T>& b) {
    for (const int m : singles()) {
      call<T>(cusolverDnSgetrs, cusolverDnDgetrs, solver, CUBLAS_OP_N, n, b.all.columns,
              &a.all(m, 0), n, swaps.data() + m * n, &b.all(m, 0), n, info.data());
    }
    if (singly) return;
    int refused = 0;
    call<T>(cublasSgetrsBatched, cublasDgetrsBatched, blas, CUBLAS_OP_N, n, b.all.columns,
            a.each.data(), n, swaps.data(), b.each.data(), n, &refused, count);
  }

  void log_density(operand<T>& y, T* densities) {
    potrf();
    trsm(y);
    sum_density<<<count, 32, 0, ctx.stream()>>>(a.all, y.all, densities);
  }
  /// Into `out`, which holds identities if the members go singly.
  void inverse() {
    getrf();
    if (singly) return getrs(out);
    call<T>(cublasSgetriBatched, cublasDgetriBatched, blas, n, a.each.data(), n, swaps.data(),
            out.each.data(), n, info.data(), count);
  }
};

}  // namespace rhodes::bench
