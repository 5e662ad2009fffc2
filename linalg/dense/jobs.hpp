// The jobs that the public functions come down to, once checked, and the rules that every way of
// doing them shares. A shared input has a stride of 0, and an absent batch has no data.
#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/linalg/batch.hpp>

namespace rhodes::detail {

using linalg::batch;
using linalg::status;

template <real T>
struct number_format {
  static constexpr bool single = sizeof(T) == sizeof(float);
  static constexpr T roundoff = single ? 0x1p-24 : 0x1p-53;
  /// A pivot that should be zero is nearly always left with less than this share of its terms.
  static constexpr T residue = single ? 0x1p-16 : 0x1p-41;
  static constexpr T least_normal = single ? 0x1p-126 : 0x1p-1022;
  static constexpr T infinity = detail::infinity;
  static constexpr T nan = no_number;
};

template <real T>
RHODES_INLINE bool is_number(T x) {
  return abs(x) < number_format<T>::infinity;
}

/// Whether a pivot is more than what rounding leaves of terms of this size, and has a normal
/// reciprocal. Scaling rows or columns does not change the first test.
template <real T>
RHODES_INLINE bool is_usable(T pivot, T terms) {
  using format = number_format<T>;
  return pivot > format::residue * terms && pivot >= format::least_normal &&
         pivot < 1 / format::least_normal;
}

/// The same for pivot j of an LU factorisation, in a loop that is unrolled this far on the GPU.
template <int Unrolled = 1, real T>
RHODES_INLINE bool is_usable(const batch<T>& factors, index_t member, int j) {
  T terms = 0;
#ifdef __CUDA_ARCH__
#pragma unroll Unrolled
#endif
  for (int k = 0; k < j; ++k) terms += abs(factors(member, j, k) * factors(member, k, j));
  return is_usable(abs(factors(member, j, j)), terms);
}

/// Whether rounding the entries of A could make it singular. `sensitivity` is the sum of
/// |X_ij A_ji| for its inverse X: that of the determinant to relative changes in the entries.
template <real T>
RHODES_INLINE bool is_lost_in_rounding(T sensitivity) {
  return !(sensitivity * number_format<T>::roundoff < T(0.25));
}

/// `distance` is y' K^-1 y.
template <real T>
RHODES_INLINE T gaussian_log_density(T distance, T log_determinant, int n) {
  constexpr T log_two_pi = 1.8378770664093453;
  return -(distance + log_determinant + T(n) * log_two_pi) / 2;
}

/// One attempt at K = L L', with any of three results.
template <real T>
struct cholesky_job {
  index_t count = 0;
  batch<const T> k{};
  batch<const T> y{};
  batch<const T> mean{};
  batch<T> l{};
  T* log_determinant = nullptr;
  T* log_density = nullptr;
  status* statuses = nullptr;
  double* added = nullptr;
  T jitter = 0;
  bool is_retry = false;
  bool is_last = true;

  [[nodiscard]] RHODES_INLINE bool wants(index_t member) const {
    return !is_retry || statuses[member] == status::indefinite;
  }

  [[nodiscard]] RHODES_INLINE bool wants_logarithm() const {
    return log_determinant != nullptr || log_density != nullptr;
  }

  /// Until then L must not be written, since it may be K.
  [[nodiscard]] RHODES_INLINE bool is_final(status verdict) const {
    return is_last || verdict != status::indefinite;
  }

  [[nodiscard]] RHODES_INLINE T residual(index_t member, int i) const {
    if (y.data == nullptr) return 0;
    return mean.data == nullptr ? y(member, i) : y(member, i) - mean(member, i);
  }

  RHODES_INLINE void conclude(index_t member, status verdict, T distance, T logarithm) const {
    if (verdict == status::ok && !is_number(distance)) verdict = status::not_finite;
    if (verdict != status::ok) logarithm = number_format<T>::nan;
    if (log_determinant != nullptr) log_determinant[member] = logarithm;
    if (log_density != nullptr)
      log_density[member] = gaussian_log_density(distance, logarithm, k.rows);
    if (added != nullptr) added[member] = jitter;
    statuses[member] = verdict;
  }
};

/// P A = L U, or the inverse if there are no `rows`.
template <real T>
struct lu_job {
  batch<const T> a{};
  batch<T> out{};
  int* rows = nullptr;
  status* statuses = nullptr;
};

/// X = U^-1 L^-1 P B, of which any factor may be absent.
template <real T>
struct substitution_job {
  batch<const T> lower{};
  batch<const T> upper{};
  bool unit_lower = false;
  batch<const int> rows{};
  batch<const T> b{};
  batch<T> x{};
  status* statuses = nullptr;
  bool keeps_failures = false;  ///< Whether `statuses` holds those of the factorisation.

  [[nodiscard]] RHODES_FN substitution_job members(index_t first, index_t count) const {
    return {lower.members(first, count),
            upper.members(first, count),
            unit_lower,
            rows.members(first, count),
            b.members(first, count),
            x.members(first, count),
            statuses + first,
            keeps_failures};
  }

  /// An element of P B. It is NaN if `rows` holds nonsense.
  [[nodiscard]] RHODES_INLINE T source(index_t member, int i, int column) const {
    const int row = rows.data == nullptr ? i : rows(member, i);
    return row >= 0 && row < x.rows ? b(member, row, column) : number_format<T>::nan;
  }

  /// Over all i this adds up to zero for an order of rows, but not for LAPACK's interchanges.
  [[nodiscard]] RHODES_INLINE int displacement(index_t member, int i) const {
    return rows.data == nullptr ? 0 : min(max(rows(member, i), 0), x.rows) - i;
  }

  /// An infinite one would leave X finite.
  [[nodiscard]] RHODES_INLINE bool has_finite_pivots(index_t member, int i) const {
    return (lower.data == nullptr || unit_lower || is_number(lower(member, i, i))) &&
           (upper.data == nullptr || is_number(upper(member, i, i)));
  }

  RHODES_INLINE void conclude(index_t member, bool finite) const {
    if (!keeps_failures || (!finite && statuses[member] == status::ok))
      statuses[member] = finite ? status::ok : status::not_finite;
  }
};

}  // namespace rhodes::detail
