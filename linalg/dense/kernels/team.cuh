// A square of threads that holds one matrix in registers. The thread at (row, column) has the
// entries (Side p + row, Side q + column), so all stay equally busy as an elimination shrinks.
// Small teams share a warp; they then stay in step, and one with no member works for nothing.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/linalg/dense/jobs.hpp>
#include <rhodes/linalg/dense/tuning.hpp>

namespace rhodes::detail {

/// Whether a thread's share of a matrix, or of its lower triangle, has an entry that is not finite.
template <class T>
__device__ bool is_broken(const batch<const T>& a, index_t member, bool lower_only, int2 first,
                          int2 gap) {
  bool broken = false;
#pragma unroll 1
  for (int i = first.x; i < a.rows; i += gap.x) {
#pragma unroll 1
    for (int j = first.y; j < (lower_only ? i + 1 : a.rows); j += gap.y)
      broken |= !is_number(a(member, i, j));
  }
  return broken;
}

template <int Side>
struct team {
  static constexpr int size = Side * Side;
  static constexpr int block_threads = team_threads(Side);
  static constexpr int per_block = block_threads / size;
  static constexpr int warps = block_threads / warp_lanes;

  int number = per_block == 1 ? 0 : threadIdx.x / size;  ///< Within the block.
  int lane = threadIdx.x % size;
  int row;
  int column;

  /// Rows and columns take the lane's bits in turn. Neighbouring lanes then share each wide read of
  /// shared memory, which halves its cost.
  __device__ explicit team(bool column_major = true)
      : row(even_bits(column_major ? lane : lane >> 1)),
        column(even_bits(column_major ? lane >> 1 : lane)) {}

  [[nodiscard]] __device__ index_t slot() const { return index_t{blockIdx.x} * per_block + number; }

  __device__ static void sync() {
    if constexpr (size > warp_lanes) __syncthreads();
    if constexpr (size > 1 && size <= warp_lanes) __syncwarp();
  }

  /// Over all threads that must stay in step with this one.
  __device__ static bool any_in_step(bool holds) {
    return size > warp_lanes ? __syncthreads_or(holds) : __any_sync(~0U, holds);
  }

  /// It also acts as `sync`.
  [[nodiscard]] __device__ bool any(bool holds) const {
    if constexpr (size > warp_lanes) {
      return __syncthreads_or(holds);
    } else {
      sync();
      const unsigned votes = __ballot_sync(~0U, holds) >> (threadIdx.x % warp_lanes - lane);
      return (votes & ((1U << size) - 1)) != 0;
    }
  }

  /// `room` is shared memory for a value from each warp.
  template <class T>
  __device__ static T sum(T value, T* room) {
#pragma unroll
    for (int gap = 1; gap < size && gap < warp_lanes; gap *= 2)
      value += __shfl_xor_sync(~0U, value, gap);
    if constexpr (size > warp_lanes) {
      if (threadIdx.x % warp_lanes == 0) room[threadIdx.x / warp_lanes] = value;
      __syncthreads();
      value = 0;
#pragma unroll
      for (int warp = 0; warp < warps; ++warp) value += room[warp];
      __syncthreads();
    }
    return value;
  }

  /// Why a member failed: `otherwise`, unless its matrix or lower triangle is not finite.
  template <class T>
  [[nodiscard]] __device__ status diagnose(const batch<const T>& a, index_t member, bool lower_only,
                                           status otherwise) const {
    return any(is_broken(a, member, lower_only, {row, column}, {Side, Side})) ? status::not_finite
                                                                              : otherwise;
  }

 private:
  __device__ static int even_bits(int bits) {
    return ((bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4) | (bits >> 3 & 8)) & (Side - 1);
  }
};

/// In shared memory, the entries of a row or column that one thread holds or needs. Eight of these
/// in a row lie in different banks.
template <class T, int Tiles>
struct strip {
  static constexpr int width = 16 / sizeof(T);
  static constexpr int packs = (Tiles + width - 1) / width;
  struct alignas(16) pack {
    T items[width];
  };
  pack parts[packs | 1];

  __device__ T& operator[](int tile) { return parts[tile / width].items[tile % width]; }

  /// `first` must be known when this is compiled.
  __device__ __forceinline__ void read(int first, T (&values)[Tiles]) const {
#pragma unroll
    for (int k = 0; k < packs; ++k) {
      if (k < first / width) continue;
      const pack part = parts[k];
#pragma unroll
      for (int i = 0; i < width; ++i) {
        if (k * width + i < Tiles) values[k * width + i] = part.items[i];
      }
    }
  }

  __device__ __forceinline__ void write(int first, const T (&values)[Tiles]) {
#pragma unroll
    for (int i = 0; i < Tiles; ++i) {
      if (i >= first) (*this)[i] = values[i];
    }
  }
};

/// `from + count * step` in global memory, as one instruction. The compiler's own takes five.
template <class T>
__device__ __forceinline__ T* stepped(T* from, int count, int step) {
  T* to = nullptr;
  asm("mad.wide.s32 %0, %1, %2, %3;"
      : "=l"(to)
      : "r"(step), "r"(count * static_cast<int>(sizeof(T))), "l"(from));
  __builtin_assume(__isGlobal(to));
  return to;
}

template <class T>
struct alignas(2 * sizeof(T)) pivot {
  T value;
  T inverse;
};

/// Within a unit in the last place for a usable pivot. Unlike a division it has no branch, so it
/// overlaps the update around it.
static __device__ __forceinline__ float reciprocal(float x) {
  float guess = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
  return fmaf(guess, fmaf(-x, guess, 1), guess);
}

static __device__ __forceinline__ double reciprocal(double x) {
  double guess = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = fma(-x, guess, 1.0);
  return fma(guess, fma(error, error, error), guess);
}

/// The same for 1 / sqrt(x).
static __device__ __forceinline__ float reciprocal_root(float x) {
  float guess = 0;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
  return fmaf(guess / 2, fmaf(-x * guess, guess, 1), guess);
}

static __device__ __forceinline__ double reciprocal_root(double x) {
  double guess = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = fma(-x * guess, guess, 1.0);
  return fma(guess * error, fma(error, 0.375, 0.5), guess);
}

}  // namespace rhodes::detail
