// Log-determinants and log-densities on the tensor cores, with a member to a warp and no barrier.
//
// The warp takes a column of tiles at a time, subtracts all earlier columns from it, and eliminates
// within it. Rows above that column are never needed again, so at most half of the triangle is in
// registers, and later columns arrive meanwhile. The last row is y, which leaves -y' K^-1 y in the
// corner. Zeros fill what lies between.
#pragma once

#include <rhodes/core/device/warp.cuh>
#include <rhodes/linalg/dense/kernels/team.cuh>
#include <rhodes/linalg/dense/kernels/tiles.cuh>

#include <cuda_pipeline_primitives.h>

namespace rhodes::detail {

/// Only the last `tuning::open_panel_tiles` rows of tiles may reach past the matrix.
template <class T, int Tiles>
class panels {
 public:
  static constexpr int capacity = tile_side * Tiles;
  static constexpr int columns_ahead = 2;

  struct exchange {
    alignas(16) T arriving[columns_ahead][Tiles][tile_side * tile_side];
    T y[capacity];
    T diagonal[capacity];
    T pivots[capacity];
  };

  __device__ __forceinline__ panels(const cholesky_job<T>& job, index_t member, exchange& room)
      : job_(job), shared_(room), corner_(&job.k(member, 0, 0)) {
    request<0>();
    request<1>();
    for (int i = lane_; i < capacity; i += warp_lanes)
      shared_.y[i] = i < n_ ? job.residual(member, i) : 0;
  }

  /// Returns y' K^-1 y in the last lane.
  template <int Column = 0>
  __device__ __forceinline__ T eliminate() {
    receive<Column>();
    request<Column + columns_ahead>();
    subtract_earlier<Column>();
    eliminate_within<Column>();
    if constexpr (Column + 1 < Tiles)
      return eliminate<Column + 1>();
    else
      return -a_[Column][Column][1];
  }

 private:
  static constexpr int full_tiles = Tiles - tuning::open_panel_tiles;

  // A tile keeps the order of its memory, so a lane's two values are neighbours there.
  template <int Column>
  __device__ __forceinline__ void request() const {
    if constexpr (Column < Tiles) {
      const int leading = by_rows_ ? job_.k.row_step : job_.k.column_step;
      const T* from = corner_ + (row_ * leading + first_column_) +
                      tile_side * Column * (job_.k.row_step + job_.k.column_step);
      T* const to = &shared_.arriving[Column % columns_ahead][0][2 * lane_];
      const auto values_in = [&](int tile) {
        const int line = tile_side * (by_rows_ ? tile : Column) + row_;
        const int place = tile_side * (by_rows_ ? Column : tile) + first_column_;
        return line < n_ ? ::min(::max(n_ - place, 0), 2) : 0;
      };
      if ((reinterpret_cast<stl::uint64_t>(corner_) | leading * sizeof(T)) % (2 * sizeof(T)) == 0) {
#pragma unroll
        for (int i = Column; i < Tiles; ++i) {
          copy<2>(to + i * tile_side * tile_side,
                  stepped(from, tile_side * (i - Column), job_.k.row_step),
                  i < full_tiles ? 2 : values_in(i));
        }
      } else {
#pragma unroll 1
        for (int i = Column; i < Tiles; ++i, from += tile_side * job_.k.row_step) {
          for (int e = 0; e < 2; ++e)
            copy<1>(to + i * tile_side * tile_side + e, from + e, e < values_in(i) ? 1 : 0);
        }
      }
    }
    __pipeline_commit();
  }

  // The first `present` values, and then zeros.
  template <int Count>
  __device__ __forceinline__ static void copy(T* to, const T* from, int present) {
    const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
    const int bytes = present * sizeof(T);
    if constexpr (Count * sizeof(T) == 16) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(place), "l"(from),
                   "r"(bytes)
                   : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(place), "l"(from),
                   "n"(Count * sizeof(T)), "r"(bytes)
                   : "memory");
    }
  }

  template <int Column>
  __device__ __forceinline__ void receive() {
    __pipeline_wait_prior(columns_ahead - 1);
    __syncwarp();
#pragma unroll
    for (int e = 0; e < 2; ++e) {
      const int column = first_column_ + e;
      const int place = by_rows_ ? tile_side * row_ + column : tile_side * column + row_;
#pragma unroll
      for (int i = Column; i < Tiles; ++i)
        a_[i][Column][e] = shared_.arriving[Column % columns_ahead][i][place];
      T& entry = a_[Column][Column][e];
      if (column > row_) entry = 0;
      if (column == row_) {
        entry += job_.jitter;
        shared_.diagonal[tile_side * Column + row_] = entry;
      }
      if (row_ == tile_side - 1) a_[Tiles - 1][Column][e] = shared_.y[tile_side * Column + column];
    }
    __syncwarp();
  }

  template <int Column>
  __device__ __forceinline__ void subtract_earlier() {
    constexpr int alone = (Tiles - Column) % 2;
#pragma unroll
    for (int k = 0; k < Column; ++k) {
      const tile_share<T> across = a_[Column][k];
      if (alone == 1) subtract_product(a_[Column][Column], across, across);
#pragma unroll
      for (int i = Column + alone; i < Tiles; i += 2)
        subtract_products(a_[i][Column], a_[i + 1][Column], a_[i][k], a_[i + 1][k], across);
    }
  }

  // By substitution: the inverse of the diagonal tile would be no faster, and less stable.
  template <int Column>
  __device__ __forceinline__ void eliminate_within() {
    constexpr int lanes_per_row = tile_side / 2;
    tile_share<T> pivots{1, 1};
#pragma unroll 1
    for (int owner = 0; owner < lanes_per_row; ++owner) {
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const int c = 2 * owner + e;
        if (Column >= full_tiles && tile_side * Column + c >= n_) break;
        const auto in_row = [&](int tile, int row) {
          return __shfl_sync(~0U, a_[tile][Column][e], lanes_per_row * row + owner);
        };
        const T pivot = in_row(Column, c);
        if (first_column_ == 2 * owner) pivots[e] = pivot;
        if (Column < Tiles - 1 && c == tile_side - 1) break;
        tile_share<T> factors{in_row(Column, first_column_), in_row(Column, first_column_ + 1)};
        if (first_column_ <= c) factors[0] = 0;
        if (first_column_ < c) factors[1] = 0;
        factors = -reciprocal(pivot) * factors;
#pragma unroll
        for (int i = Column; i < Tiles; ++i) a_[i][Column] += in_row(i, row_) * factors;
      }
    }
#pragma unroll
    for (int e = 0; e < 2; ++e) {
      if (row_ == 0) shared_.pivots[tile_side * Column + first_column_ + e] = pivots[e];
      const T scale = reciprocal_root(pivots[e]);
#pragma unroll
      for (int i = Column + 1; i < Tiles; ++i) a_[i][Column][e] *= scale;
    }
  }

  const cholesky_job<T>& job_;
  exchange& shared_;
  const T* const corner_;
  const int n_ = job_.k.rows;
  const bool by_rows_ = job_.k.column_step == 1;
  const int lane_ = threadIdx.x;
  const int row_ = lane_ / 4;
  const int first_column_ = lane_ % 4 * 2;
  tile_share<T> a_[Tiles][Tiles];
};

#if __CUDA_ARCH__ == 900
template <class T, int Tiles, int Blocks>
__global__ __launch_bounds__(warp_lanes, Blocks) void panels_kernel(
    const __grid_constant__ cholesky_job<T> job) {
  __shared__ typename panels<T, Tiles>::exchange shared;
  const index_t member = blockIdx.x;
  const int lane = threadIdx.x;
  if (!__any_sync(~0U, job.wants(member))) return;
  const T distance = panels<T, Tiles>(job, member, shared).eliminate();
  __syncwarp();
  bool unusable = false;
  T logarithm = 0;
#pragma unroll 1
  for (int j = lane; j < job.k.rows; j += warp_lanes) {
    unusable |= !is_usable(shared.pivots[j], shared.diagonal[j]);
    logarithm += log(shared.pivots[j]);
  }
  logarithm = __shfl_sync(~0U, sum_over_lanes(logarithm), 0);
  status verdict = status::ok;
  if (__any_sync(~0U, unusable)) {
    const bool broken = is_broken(job.k, member, true, {lane, 0}, {warp_lanes, 1});
    verdict = __any_sync(~0U, broken) ? status::not_finite : status::indefinite;
  }
  if (lane == warp_lanes - 1) job.conclude(member, verdict, distance, logarithm);
}
#else
template <class T, int Tiles, int Blocks>
__global__ void panels_kernel(const __grid_constant__ cholesky_job<T> /*job*/) {
  __trap();
}
#endif

}  // namespace rhodes::detail
