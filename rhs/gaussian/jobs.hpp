// The arguments of the Gaussian process's kernels, and the loops that serve matrices in memory.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/linalg/dense/jobs.hpp>
#include <rhodes/rhs/gaussian/covariance.hpp>

namespace rhodes::detail {

/// The entries of K that a block of `likelihood_kernel` passes through shared memory.
RHODES_FN constexpr int parked_entries(int side, int tiles) {
  return tiles * (tiles + 1) / 2 * team_threads(side);
}

/// What is known of one hyperparameter's logarithm.
template <real T>
struct log_limits {
  T low;
  T high;
  T prior_mean;
  T prior_precision;  ///< 0 for no prior.

  [[nodiscard]] RHODES_INLINE T clamp(T x) const { return min(max(x, low), high); }
};

/// The likelihoods of some members of a state, and their part of the flow.
template <real T>
struct likelihood_job {
  const void* covariance = nullptr;
  point_set<T> points{};
  const T* y = nullptr;
  int n = 0;
  const log_limits<T>* limits = nullptr;
  int hyperparameters = 0;
  index_t members = 0;

  const T* x = nullptr;
  index_t count = 0;
  const index_t* listed = nullptr;  ///< Null for all members.
  T* flow = nullptr;                ///< This and the next two may be null.
  T* heights = nullptr;
  status* statuses = nullptr;
  bool with_prior = true;  ///< In the heights.

  [[nodiscard]] RHODES_INLINE index_t member(index_t slot) const {
    return listed == nullptr ? slot : listed[slot];
  }
  [[nodiscard]] RHODES_INLINE T logarithm(index_t member, int p) const {
    return limits[p].clamp(x[p * members + member]);
  }

  /// `derivative` is the likelihood's, by the hyperparameter itself.
  RHODES_INLINE void set_flow(index_t member, int p, T derivative) const {
    const log_limits<T> limit = limits[p];
    const T at = logarithm(member, p);
    const T dxdt = derivative * exp(at) - limit.prior_precision * (at - limit.prior_mean);
    const bool held = (at == limit.low && dxdt < 0) || (at == limit.high && dxdt > 0);
    flow[p * members + member] = held ? 0 : dxdt;
  }

  RHODES_INLINE void conclude(index_t member, status found_status, T likelihood) const {
    if (found_status == status::ok && !is_number(likelihood)) found_status = status::not_finite;
    if (statuses != nullptr) statuses[member] = found_status;
    if (heights == nullptr) return;
    for (int p = 0; with_prior && p < hyperparameters; ++p) {
      const T away = logarithm(member, p) - limits[p].prior_mean;
      likelihood -= limits[p].prior_precision * away * away / 2;
    }
    heights[member] = found_status == status::ok ? likelihood : number_format<T>::nan;
  }
};

/// The weight of dK_ij in the derivative of the log likelihood, where alpha = K^-1 y.
template <real T>
RHODES_INLINE T sensitivity(T alpha_i, T alpha_j, T inverse_ij) {
  return (alpha_i * alpha_j - inverse_ij) / 2;
}

enum class entries { all, lower, paired };

/// out(i, j) = k(rows[i], columns[j]); or, if `paired`, out(i) = k(rows[i], columns[i]).
template <real T>
struct covariance_job {
  const void* covariance;
  batch<const T> theta;
  point_set<T> rows;
  point_set<T> columns;
  entries wanted;
  batch<T> out;
};

template <class Covariance, real T>
struct covariance_loop : covariance_job<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const batch<T>& out = this->out;
    const index_t line = item / out.rows;
    const index_t slot = line / out.columns;
    const auto i = static_cast<int>(item - line * out.rows);
    const auto j = static_cast<int>(line - slot * out.columns);
    if (this->wanted == entries::lower && j > i) {
      out(slot, i, j) = 0;
      return;
    }
    const covariance_calls<Covariance, T> k{*static_cast<const Covariance*>(this->covariance),
                                            &this->theta(slot, 0)};
    out(slot, i, j) =
        k.value(this->rows[i], this->columns[this->wanted == entries::paired ? i : j]);
  }
};

/// sums(i, p) = what row i of the lower triangle adds to the derivative by hyperparameter p.
template <real T>
struct derivative_job {
  const void* covariance;
  batch<const T> theta;
  point_set<T> points;
  batch<const T> inverse;
  batch<const T> alpha;
  batch<T> sums;
  int passes;
};

template <class Covariance, real T>
struct derivative_loop : derivative_job<T> {
  RHODES_INLINE void operator()(index_t item) const {
    using calls = covariance_calls<Covariance, T>;
    const batch<T>& sums = this->sums;
    const index_t line = item / sums.rows;
    const index_t slot = line / this->passes;
    const auto i = static_cast<int>(item - line * sums.rows);
    const auto first = static_cast<int>(line - slot * this->passes) * calls::directions;
    const calls k{*static_cast<const Covariance*>(this->covariance), &this->theta(slot, 0)};
    typename calls::tangents sum{};
    for (int j = 0; j <= i; ++j) {
      const T weight =
          sensitivity(this->alpha(slot, i), this->alpha(slot, j), this->inverse(slot, i, j));
      sum +=
          (j == i ? weight : 2 * weight) * k.derivatives(this->points[i], this->points[j], first);
    }
    RHODES_UNROLL
    for (int p = 0; p < calls::directions; ++p) {
      if (first + p < sums.columns) sums(slot, i, first + p) = sum[p];
    }
  }
};

}  // namespace rhodes::detail
