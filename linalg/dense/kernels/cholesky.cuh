// Cholesky factors, log-determinants and log-densities. A team reads one lower triangle once.
#pragma once

#include <rhodes/linalg/dense/kernels/triangle.cuh>

namespace rhodes::detail {

template <class T, int Side, int Tiles>
__device__ __forceinline__ void load_triangle(triangle<T, Side, Tiles>& held,
                                              const cholesky_job<T>& job, index_t member) {
  const int row = held.us.row - held.first;
  const int column = held.us.column - held.first;
  const T* corner = &job.k(member, row, column);
#pragma unroll
  for (int p = 0; p < Tiles; ++p) {
    const bool is_y = p == Tiles - 1 && held.us.row == Side - 1;
    const T* line = stepped(corner, Side * p, job.k.row_step);
#pragma unroll
    for (int q = 0; q <= p; ++q) {
      const bool stored = !is_y && column + Side * q >= 0 && (q < p || column <= row);
      held.a[p][q] = stored ? *stepped(line, Side * q, job.k.column_step) : 0;
    }
  }
  if (held.us.row == Side - 1 && job.y.data != nullptr) {
#pragma unroll
    for (int q = 0; q < Tiles; ++q) {
      const int j = column + Side * q;
      if (j >= 0 && j < held.n) held.a[Tiles - 1][q] = job.residual(member, j);
    }
  }
  if (job.is_retry && row == column) {
#pragma unroll
    for (int p = 0; p < Tiles; ++p) {
      const int i = row + Side * p;
      if (i >= 0 && i < held.n) held.a[p][p] += job.jitter;
    }
  }
}

template <class T, int Side, int Tiles>
__device__ __forceinline__ void store_factor(triangle<T, Side, Tiles>& held, const batch<T>& l,
                                             index_t member, bool usable, bool writes) {
  pivot<T>* roots = held.shared.pivots[held.us.number] + held.first;
#pragma unroll 1
  for (int j = held.us.lane; j < held.n; j += Side * Side) {
    const T root = usable ? sqrt(roots[j].value) : number_format<T>::nan;
    roots[j] = {root, reciprocal(root)};
  }
  held.us.sync();
  const int row = held.us.row - held.first;
  const int column = held.us.column - held.first;
  const T above = usable ? 0 : number_format<T>::nan;
  T* corner = &l(member, row, column);
#pragma unroll
  for (int q = 0; q < Tiles; ++q) {
    const int j = column + Side * q;
    if (!writes || j < 0 || j >= held.n) continue;
    const pivot<T> root = roots[j];
    T* line = stepped(corner, Side * q, l.column_step);
#pragma unroll
    for (int p = 0; p < Tiles; ++p) {
      const int i = row + Side * p;
      T value = p < q ? above : held.a[p][q] * root.inverse;
      if (p == q && row <= column) value = row == column ? root.value : above;
      if (i >= 0 && (p < Tiles - 1 || i < held.n)) *stepped(line, Side * p, l.row_step) = value;
    }
  }
}

template <class T, int Side, int Tiles>
__global__ __launch_bounds__(
    team<Side>::block_threads,
    tuning::least_blocks(
        team<Side>::block_threads,
        Tiles*(Tiles + 1) / 2 *
            sizeof(T))) void cholesky_kernel(const __grid_constant__ cholesky_job<T> job) {
  using matrix = triangle<T, Side, Tiles>;
  __shared__ typename matrix::exchange shared;
  const team<Side> us(job.k.row_step == 1);
  const index_t member = min(us.slot(), job.count - 1);
  const bool wanted = us.slot() < job.count && job.wants(member);
  if (job.is_retry && !us.any_in_step(wanted)) return;

  matrix held(us, shared, job.k.rows);
  load_triangle(held, job, member);
  const auto [usable, distance] = held.template eliminate<false>();
  status verdict = status::ok;
  if (us.any_in_step(!usable)) {
    const status cause = us.diagnose(job.k, member, true, status::indefinite);
    if (!usable) verdict = cause;
  }
  const T logarithm = job.wants_logarithm() ? held.log_determinant() : 0;
  if (wanted && us.lane == 0) job.conclude(member, verdict, distance, logarithm);
  if (job.l.data != nullptr)
    store_factor(held, job.l, member, usable, wanted && job.is_final(verdict));
}

}  // namespace rhodes::detail
