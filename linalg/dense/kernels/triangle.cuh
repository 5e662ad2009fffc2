// Elimination of a symmetric matrix whose lower triangle a team holds, with a vector y as one more
// row. The matrix sits in the last rows and columns, so a smaller one skips the first steps.
//
// In each step the pivot's column goes through shared memory, with one barrier. Factoring leaves
// the columns of L D in place. Inverting (Goodnight's sweep) leaves -K^-1, and K^-1 y in the last
// row; it needs both halves of the tiles on the diagonal. Either leaves -y' K^-1 y in the corner.
#pragma once

#include <rhodes/linalg/dense/kernels/team.cuh>

namespace rhodes::detail {

template <class T, int Side, int Tiles>
struct triangle {
  using crew = team<Side>;
  static constexpr int capacity = Side * Tiles;

  struct exchange {
    strip<T, Tiles> columns[2][crew::per_block][Side];
    pivot<T> pivots[crew::per_block][capacity | 1];
    T diagonal[crew::per_block][capacity | 1];
    T sums[crew::warps];
    T corner[crew::per_block];
  };

  struct outcome {
    bool usable;
    T distance;  ///< y' K^-1 y
  };

  const crew us;
  exchange& shared;
  const int n;
  const int first = capacity - 1 - n;  ///< Where row 0 lies. Entries before it must be zero.
  T a[Tiles][Tiles];

  __device__ triangle(crew threads, exchange& room, int size)
      : us(threads), shared(room), n(size) {}

  template <bool Invert>
  __device__ __forceinline__ outcome eliminate() {
    if (us.row == us.column) {
#pragma unroll
      for (int p = 0; p < Tiles; ++p) shared.diagonal[us.number][Side * p + us.row] = a[p][p];
    }
    int turn = 0;
#pragma unroll
    for (int t = 0; t < Tiles; ++t) {
      T inverse = reciprocal(a[t][t]);
#pragma unroll 1
      for (int c = ::max(first - Side * t, 0); c < Side - (t == Tiles - 1); ++c, turn ^= 1) {
        strip<T, Tiles>* column = shared.columns[turn][us.number];
        pivot<T>& used = shared.pivots[us.number][Side * t + c];
        publish<Invert>(t, c, inverse, column, used);
        us.sync();
        inverse = update<Invert>(t, c, column, used.inverse);
      }
    }
    if (us.lane == crew::size - 1) shared.corner[us.number] = -a[Tiles - 1][Tiles - 1];
    bool unusable = false;
    for (int j = first + us.lane; j < capacity - 1; j += crew::size)
      unusable |= !is_usable(shared.pivots[us.number][j].value, shared.diagonal[us.number][j]);
    const bool usable = !us.any(unusable);
    return {usable, shared.corner[us.number]};
  }

  [[nodiscard]] __device__ __forceinline__ T log_determinant() const {
    T sum = 0;
#pragma unroll 1
    for (int j = first + us.lane; j < capacity - 1; j += crew::size)
      sum += log(shared.pivots[us.number][j].value);
    return us.sum(sum, shared.sums);
  }

 private:
  // With the pivot's row and column zeroed, and -1 in its place, the same update as everywhere else
  // gives their swept values.
  template <bool Invert>
  __device__ __forceinline__ void publish(int t, int c, T inverse, strip<T, Tiles>* column,
                                          pivot<T>& used) {
    if (us.column == c) {
      if (us.row == c) {
        used = {a[t][t], inverse};
        if (Invert) a[t][t] = -1;
      }
#pragma unroll
      for (int p = 0; p < Tiles; ++p) {
        if (p < t) continue;
        column[us.row][p] = a[p][t];
        if (Invert) a[p][t] = 0;
      }
    }
    if (Invert && us.row == c) {
#pragma unroll
      for (int q = 0; q < Tiles; ++q) {
        if (q < t) column[us.column][q] = a[t][q];
        if (q <= t) a[t][q] = 0;
      }
    }
  }

  // Returns the reciprocal of this thread's entry of the diagonal tile, which is updated first.
  template <bool Invert>
  __device__ __forceinline__ T update(int t, int c, const strip<T, Tiles>* column, T inverse) {
    const int from = Invert ? 0 : t;
    T left[Tiles];
    T right[Tiles];
    column[us.row].read(from, left);
    column[us.column].read(from, right);
    if (!Invert && us.column <= c) right[t] = 0;
    T next = 0;
#pragma unroll
    for (int k = 0; k < Tiles; ++k) {
      const int q = (t + k) % Tiles;
      if (q < from) continue;
      const T factor = right[q] * inverse;
#pragma unroll
      for (int p = 0; p < Tiles; ++p) {
        if (p >= q) a[p][q] -= left[p] * factor;
      }
      if (k == 0) next = reciprocal(a[t][t]);
    }
    return next;
  }
};

}  // namespace rhodes::detail
