// LU factors and Gauss-Jordan inverses, with partial pivoting. A team holds one matrix, and rows
// stay where they are: the permutation is applied on the way out, through shared memory.
//
// A step has two barriers. The column's owners publish it with their best candidates, then the
// chosen row's owners publish that, and all update.
#pragma once

#include <rhodes/linalg/dense/kernels/team.cuh>

namespace rhodes::detail {

template <class T, int Side, int Tiles, bool Invert>
struct pivoting {
  using crew = team<Side>;
  static constexpr int capacity = Side * Tiles;
  static constexpr unsigned row_bits = 255;
  static_assert(capacity <= row_bits);

  struct exchange {
    strip<T, Tiles> columns[2][crew::per_block][Side];
    strip<T, Tiles> row[crew::per_block][Side];
    strip<unsigned, Side> candidates[crew::per_block];
    pivot<T> pivots[crew::per_block][capacity | 1];
    unsigned char row_of_step[crew::per_block][capacity];
    unsigned char step_of_row[crew::per_block][capacity];
    T sums[crew::warps];
    bool failed[crew::per_block];
  };

  const crew us;
  exchange& shared;
  const int n;
  unsigned spent = 0;  ///< Bit p is set if this thread's row p has been a pivot's, or is padding.
  T a[Tiles][Tiles];

  __device__ pivoting(crew threads, exchange& room, int size)
      : us(threads), shared(room), n(size) {}

  __device__ __forceinline__ void load(const batch<const T>& from, index_t member) {
    const T* corner = &from(member, us.row, us.column);
#pragma unroll
    for (int p = 0; p < Tiles; ++p) {
      const bool inside = has_row(p);
      if (!inside) spent |= 1U << p;
      const T* line = stepped(corner, Side * p, from.row_step);
#pragma unroll
      for (int q = 0; q < Tiles; ++q)
        a[p][q] = inside && has_column(q) ? *stepped(line, Side * q, from.column_step) : 0;
    }
  }

  __device__ __forceinline__ void eliminate() {
    int turn = 0;
#pragma unroll(rotates ? 1 : Tiles)
    for (int tile = 0; tile < Tiles; ++tile) {
      const int t = rotates ? 0 : tile;  // Where its entries are.
#pragma unroll 1
      for (int c = 0; c < ::min(Side, n - Side * tile); ++c, turn ^= 1) {
        strip<T, Tiles>* column = shared.columns[turn][us.number];
        const int step = Side * tile + c;
        if (us.column == c) publish_column(t, column[us.row]);
        us.sync();
        const unsigned chosen = choose_row();
        if (us.row == chosen % Side) {
          T& entry = column[us.row][chosen / Side];
          const T value = us.column == c ? entry : 0;
          spent |= 1U << chosen / Side;
          publish_row<0, Tiles>(t, c, chosen / Side);
          if (us.column == c) note_pivot(step, chosen, value, entry);
        }
        us.sync();
        update(t, c, column[us.row], shared.pivots[us.number][step].inverse);
      }
      if constexpr (rotates) rotate();
    }
  }

  /// Of this thread's share, once `result` has been arranged.
  [[nodiscard]] __device__ __forceinline__ bool has_unusable_pivot(const batch<T>& result) const {
    bool unusable = false;
#pragma unroll 1
    for (int j = us.lane; j < n; j += crew::size) {
      unusable |= !(Invert ? is_usable(abs(shared.pivots[us.number][j].value), T(0))
                           : is_usable<(Side < 8 ? 1 : 4)>(result, 0, j));
    }
    return unusable;
  }

  /// For `is_lost_in_rounding`. The matrix has left the registers, so it is read again.
  [[nodiscard]] __device__ __forceinline__ T sensitivity(const batch<const T>& from, index_t member,
                                                         const batch<T>& inverse) const {
    T sum = 0;
#pragma unroll 2
    for (int j = us.column; j < n; j += Side) {
      const T* line = &from(member, us.row, j);
      const T* across = &inverse(0, j, us.row);
#pragma unroll
      for (int p = 0; p < Tiles; ++p) {
        if (has_row(p))
          sum +=
              abs(*stepped(line, Side * p, from.row_step) * across[Side * p * inverse.column_step]);
      }
    }
    return us.sum(sum, shared.sums);
  }

  /// Lays the result out in order, and returns whether this thread's share is finite.
  __device__ __forceinline__ bool arrange(T* result, int row_step, int column_step) const {
    const pivot<T>* pivots = shared.pivots[us.number];
    int steps[Tiles];
    T scales[Tiles];
#pragma unroll
    for (int p = 0; p < Tiles; ++p) {
      steps[p] = has_row(p) ? shared.step_of_row[us.number][Side * p + us.row] : -1;
      if (Invert) scales[p] = pivots[::max(steps[p], 0)].inverse;
    }
    T poison = 0;
#pragma unroll
    for (int q = 0; q < Tiles; ++q) {
      const int j = Side * q + us.column;
      if (!has_column(q)) continue;
      T* line = result + (Invert ? shared.row_of_step[us.number][j] : j) * column_step;
      const T below = Invert ? 0 : pivots[j].inverse;
#pragma unroll
      for (int p = 0; p < Tiles; ++p) {
        const T value = a[p][q] * (Invert ? scales[p] : steps[p] > j ? below : 1);
        if (has_row(p)) line[steps[p] * row_step] = value;
        poison += value * 0;
      }
    }
    return poison == 0;
  }

 private:
  static constexpr int full_tiles = Tiles - tuning::open_square_tiles;
  // An inverse's steps are all alike. Moving its columns round costs less than fetching a copy of
  // the code for each.
  static constexpr bool rotates = Invert && Side >= 8;

  __device__ __forceinline__ bool has_row(int p) const {
    return p < full_tiles || Side * p + us.row < n;
  }
  __device__ __forceinline__ bool has_column(int q) const {
    return q < full_tiles || Side * q + us.column < n;
  }

  __device__ __forceinline__ void rotate() {
#pragma unroll
    for (T(&line)[Tiles] : a) {
      const T first = line[0];
#pragma unroll
      for (int q = 1; q < Tiles; ++q) line[q - 1] = line[q];
      line[Tiles - 1] = first;
    }
  }

  // A candidate is the leading bits of a magnitude, and then its row. So the pivot is the largest
  // entry to one part in 4,096, and a NaN wins.
  __device__ __forceinline__ static unsigned leading_bits(T x) {
    if constexpr (sizeof(T) == sizeof(float))
      return __float_as_uint(x) & 0x7fffffffU & ~row_bits;
    else
      return __double2hiint(x) & 0x7fffffffU & ~row_bits;
  }

  __device__ __forceinline__ void publish_column(int t, strip<T, Tiles>& column) {
    unsigned best = 0;
#pragma unroll
    for (int p = 0; p < Tiles; ++p) {
      const bool open = (spent >> p & 1) == 0;
      if (open) best = ::max(best, leading_bits(a[p][t]) | (row_bits - Side * p));
      column[p] = Invert || open ? a[p][t] : 0;
      if (Invert) a[p][t] = 0;
    }
    shared.candidates[us.number][us.row] = best == 0 ? 0 : best - us.row;
  }

  __device__ __forceinline__ unsigned choose_row() const {
    unsigned candidates[Side];
    shared.candidates[us.number].read(0, candidates);
    unsigned best = 0;
#pragma unroll
    for (const unsigned each : candidates) best = ::max(best, each);
    return ~best & row_bits;
  }

  // The zero keeps the pivot's row as it is. An inverse scales it at the end.
  __device__ __forceinline__ void note_pivot(int step, unsigned row, T value, T& entry) {
    shared.pivots[us.number][step] = {value, reciprocal(value)};
    entry = 0;
    shared.row_of_step[us.number][step] = row;
    shared.step_of_row[us.number][row] = step;
  }

  // Registers cannot be indexed at run time, so this bisects for tile `p` in [Low, High). For an
  // inverse, the pivot's column becomes a column of the identity.
  template <int Low, int High>
  __device__ __forceinline__ void publish_row(int t, int c, int p) {
    if constexpr (High - Low == 1) {
      if (Invert && us.column == c) a[Low][t] = 1;
      shared.row[us.number][us.column].write(Invert ? 0 : t, a[Low]);
    } else if (constexpr int middle = (Low + High) / 2; p < middle) {
      publish_row<Low, middle>(t, c, p);
    } else {
      publish_row<middle, High>(t, c, p);
    }
  }

  __device__ __forceinline__ void update(int t, int c, const strip<T, Tiles>& column, T inverse) {
    const int from = Invert ? 0 : t;
    T left[Tiles];
    T right[Tiles];
    column.read(0, left);
    shared.row[us.number][us.column].read(from, right);
    if (!Invert && us.column <= c) right[t] = 0;
#pragma unroll
    for (int p = 0; p < Tiles; ++p) {
      const T factor = left[p] * inverse;
#pragma unroll
      for (int q = 0; q < Tiles; ++q) {
        if (q >= from) a[p][q] -= factor * right[q];
      }
    }
  }
};

/// The values of shared memory in which one member's result is laid out.
RHODES_FN inline int staging_values(int n) { return n * (n | 1) | 1; }

template <class T, int Side, int Tiles, bool Invert>
__global__ __launch_bounds__(
    team<Side>::block_threads,
    tuning::least_blocks(
        team<Side>::block_threads,
        Tiles* Tiles * sizeof(T))) void pivoting_kernel(const __grid_constant__ lu_job<T> job) {
  using matrix = pivoting<T, Side, Tiles, Invert>;
  using crew = team<Side>;
  __shared__ typename matrix::exchange shared;
  const crew us(job.a.row_step == 1);
  const int n = job.a.rows;
  const index_t member = min(us.slot(), job.out.count - 1);

  matrix held(us, shared, n);
  held.load(job.a, member);
  held.eliminate();
  const bool by_columns = job.out.row_step == 1;
  const int pitch = n | 1;
  T* results = dynamic_shared<T>();
  const batch<T> result{results + us.number * staging_values(n),
                        1,
                        n,
                        n,
                        0,
                        by_columns ? 1 : pitch,
                        by_columns ? pitch : 1};
  const bool finite = held.arrange(result.data, result.row_step, result.column_step);
  us.sync();
  const bool unusable = held.has_unusable_pivot(result);
  const bool lost = Invert && is_lost_in_rounding(held.sensitivity(job.a, member, result));
  status verdict = status::ok;
  if (us.any_in_step(unusable || lost || !finite)) {
    const status cause = us.diagnose(job.a, member, false, status::singular);
    if (lost) verdict = cause;
    if (us.any(!finite)) verdict = status::not_finite;
    if (us.any(unusable)) verdict = cause;
  }
  if (us.lane == 0) shared.failed[us.number] = verdict != status::ok;
  if (us.slot() < job.out.count) {
    if (us.lane == 0) job.statuses[member] = verdict;
    for (int j = us.lane; !Invert && j < n; j += crew::size)
      job.rows[member * n + j] = shared.row_of_step[us.number][j];
  }
  __syncthreads();

  // The whole block writes its members in the order of memory. Float divides these exactly.
  const index_t first = index_t{blockIdx.x} * crew::per_block;
  const int values = static_cast<int>(min<index_t>(crew::per_block, job.out.count - first)) * n * n;
  const int leading = by_columns ? job.out.column_step : job.out.row_step;
  const float per_line = 1.0F / n;
  T* out = &job.out(first, 0);
#pragma unroll 4
  for (int e = threadIdx.x; e < values; e += crew::block_threads) {
    int line = static_cast<int>((e + 0.5F) * per_line);
    const int place = e - line * n;
    const int owner = crew::per_block == 1 ? 0 : static_cast<int>((line + 0.5F) * per_line);
    line -= owner * n;
    const T value = results[owner * staging_values(n) + line * pitch + place];
    out[owner * job.out.stride + (line * leading + place)] =
        shared.failed[owner] ? number_format<T>::nan : value;
  }
}

}  // namespace rhodes::detail
