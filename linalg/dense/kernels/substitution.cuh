// Triangular solves. `Lanes` lanes take `Width` right-hand sides of one member, which stay in
// shared memory. They go through the triangle in squares, a row to a lane, and read each entry
// once.
#pragma once

#include <rhodes/linalg/dense/kernels/team.cuh>

namespace rhodes::detail {

inline constexpr int substitution_threads = 64;

template <class T, int Lanes, int Width>
struct substitution {
  struct alignas(Width * sizeof(T) < 16 ? Width * sizeof(T) : 16) unknowns {
    T items[Width];
  };
  static constexpr int square_values = Lanes * (Lanes + 1);

  /// In shared memory, for one team.
  RHODES_FN static int values_needed(int n) { return (square_values + n * Width + 3) / 4 * 4; }

  const int lane;
  const int n;
  T* const turned;  ///< A square on its way from lanes along a row to a lane for each row.
  unknowns* const x = reinterpret_cast<unknowns*>(turned + square_values);

  /// An upper triangle is a lower one with its rows and columns in reverse.
  __device__ __forceinline__ void run(const batch<const T>& a, index_t member, bool upper,
                                      bool unit) const {
    const int sign = upper ? -1 : 1;
    const int origin = upper ? n - 1 : 0;
    const T* corner = &a(member, origin, origin);
    const int row_step = sign * a.row_step;
    const int column_step = sign * a.column_step;
    for (int top = 0; top < n; top += Lanes) {
      const int i = top + lane;
      const T diagonal = unit || i >= n ? 1 : corner[i * row_step + i * column_step];
      unknowns own = i < n ? x[origin + sign * i] : unknowns{};
      T row[Lanes];
      for (int left = 0;; left += Lanes) {
        load(corner, row_step, column_step, top, left, row);
        if (left == top) break;
#pragma unroll
        for (int k = 0; k < Lanes; ++k) {
          const unknowns known = x[origin + sign * (left + k)];
#pragma unroll
          for (int w = 0; w < Width; ++w) own.items[w] -= row[k] * known.items[w];
        }
      }
      finish(row, diagonal, own);
      if (i < n) x[origin + sign * i] = own;
      __syncwarp();
    }
  }

 private:
  // The entries left of the diagonal. Lanes always read along the memory.
  __device__ __forceinline__ void load(const T* corner, int row_step, int column_step, int top,
                                       int left, T (&row)[Lanes]) const {
    if (row_step == 1 || row_step == -1) {
      const T* start = corner + ((top + lane) * row_step + left * column_step);
      const int wanted = top + lane < n ? top + lane - left : 0;
#pragma unroll
      for (int k = 0; k < Lanes; ++k) row[k] = k < wanted ? *stepped(start, k, column_step) : 0;
      return;
    }
    const T* start = corner + (top * row_step + (left + lane) * column_step);
#pragma unroll
    for (int k = 0; k < Lanes; ++k)
      row[k] = k < n - top && k > left + lane - top ? *stepped(start, k, row_step) : 0;
#pragma unroll
    for (int k = 0; k < Lanes; ++k) turned[k * (Lanes + 1) + lane] = row[k];
    __syncwarp();
#pragma unroll
    for (int k = 0; k < Lanes; ++k) row[k] = turned[lane * (Lanes + 1) + k];
    __syncwarp();
  }

  // With each row divided by its diagonal first, a step is one shuffle and one multiply-add.
  __device__ __forceinline__ static void finish(const T (&row)[Lanes], T diagonal, unknowns& own) {
    const T inverse = 1 / diagonal + 0 * diagonal;  // NaN if it is infinite.
#pragma unroll
    for (T& each : own.items) each *= inverse;
#pragma unroll
    for (int k = 0; k < Lanes - 1; ++k) {
      const T factor = row[k] * inverse;
#pragma unroll
      for (T& each : own.items) each -= factor * __shfl_sync(~0U, each, k, Lanes);
    }
  }
};

template <class T, int Lanes, int Width>
__global__ __launch_bounds__(substitution_threads, 8) void substitution_kernel(
    const __grid_constant__ substitution_job<T> job, int groups) {
  using solver = substitution<T, Lanes, Width>;
  const int n = job.x.rows;
  const int number = threadIdx.x / Lanes;
  const int lane = threadIdx.x % Lanes;
  const index_t slot = index_t{blockIdx.x} * (substitution_threads / Lanes) + number;
  const index_t member = groups == 1 ? slot : slot / groups;
  const int first = static_cast<int>(slot - member * groups) * Width;
  const int columns = member < job.x.count ? ::min(Width, job.x.columns - first) : 0;
  const solver work{lane, n, dynamic_shared<T>() + number * solver::values_needed(n)};

  int displaced = 0;
  for (int i = lane; i < n; i += Lanes) {
    if (columns > 0) displaced += job.displacement(member, i);
    typename solver::unknowns given;
#pragma unroll
    for (int w = 0; w < Width; ++w)
      given.items[w] = w < columns ? job.source(member, i, first + w) : 0;
    work.x[i] = given;
  }
  __syncwarp();
#pragma unroll 1
  for (int upper = 0; upper < 2; ++upper) {
    const batch<const T>& a = upper ? job.upper : job.lower;
    if (a.data != nullptr)
      work.run(a, min(member, job.x.count - 1), upper, job.unit_lower && !upper);
  }
  for (int gap = 1; job.rows.data != nullptr && gap < Lanes; gap *= 2)
    displaced += __shfl_xor_sync(~0U, displaced, gap);
  bool broken = displaced != 0;
  for (int i = lane; i < n; i += Lanes) {
    const typename solver::unknowns found = work.x[i];
#pragma unroll
    for (int w = 0; w < Width; ++w) {
      if (w >= columns) continue;
      job.x(member, i, first + w) = found.items[w];
      broken |= !is_number(found.items[w]);
    }
  }
  const unsigned votes = __ballot_sync(~0U, broken) >> (threadIdx.x % warp_lanes - lane);
  if (columns > 0 && lane == 0) job.conclude(member, votes << (warp_lanes - Lanes) == 0);
}

}  // namespace rhodes::detail
