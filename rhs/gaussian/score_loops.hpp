// The loops of `score_flow`. Part c has the score s_c = -K_c^-1 (x - mean_c), and the mixture's is
// their average, weighted by the density of each at x.
#pragma once

#include <rhodes/linalg/dense/jobs.hpp>
#include <rhodes/rhs/gaussian/tuning.hpp>

namespace rhodes::detail {

template <real T>
struct mixture {
  batch<const T> means;
  batch<const T> pulls;  ///< With one column if they are diagonal.
  const T* heights;
  const T* x;
  T* dxdt;

  [[nodiscard]] RHODES_INLINE int n() const { return means.rows; }
  [[nodiscard]] RHODES_INLINE T offset(index_t part, index_t member, int i) const {
    return x[member * n() + i] - means(part, i);
  }
  /// But for a constant. `product` is (x - mean) . score.
  [[nodiscard]] RHODES_INLINE T log_density(index_t part, T product) const {
    return heights[part] + product / 2;
  }
};

/// A thread for each member, for few dimensions. Densities are kept relative to the largest so far,
/// so that they cannot all underflow.
template <real T, int Most>
struct score_in_a_thread : mixture<T> {
  RHODES_INLINE void operator()(index_t member) const {
    vec<T, Most> sum{};
    T total = 0;
    T largest = -number_format<T>::infinity;
    for (index_t part = 0; part < this->means.count; ++part) {
      T product = 0;
      const vec<T, Most> score = score_of(part, member, product);
      const T level = this->means.count == 1 ? 0 : this->log_density(part, product);
      const T ratio = exp(-abs(level - largest));
      const bool leads = level > largest;
      sum = (leads ? ratio : 1) * sum + (leads ? 1 : ratio) * score;
      total = leads ? ratio * total + 1 : total + ratio;
      largest = max(largest, level);
    }
    RHODES_UNROLL
    for (int i = 0; i < Most; ++i) {
      if (i < this->n()) this->dxdt[member * this->n() + i] = sum[i] / total;
    }
  }

 private:
  RHODES_INLINE vec<T, Most> score_of(index_t part, index_t member, T& product) const {
    vec<T, Most> away{};
    vec<T, Most> score{};
    RHODES_UNROLL
    for (int j = 0; j < Most; ++j) away[j] = j < this->n() ? this->offset(part, member, j) : 0;
    RHODES_UNROLL
    for (int i = 0; i < Most; ++i) {
      if (i >= this->n()) continue;
      if (this->pulls.columns == 1) score[i] = this->pulls(part, i) * away[i];
      RHODES_UNROLL
      for (int j = 0; j < Most; ++j) {
        if (this->pulls.columns > 1 && j < this->n()) score[i] += this->pulls(part, i, j) * away[j];
      }
      product += score[i] * away[i];
    }
    return score;
  }
};

/// For many dimensions. Each part has a column for each member in `offsets` and `scores`, and a
/// value for each in `shares`.
template <real T>
struct mixture_chunk : mixture<T> {
  batch<T> offsets;
  batch<T> scores;
  batch<T> shares;
};

/// Where K is diagonal, it goes on to the scores.
template <real T>
struct find_offsets : mixture_chunk<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const index_t line = item / this->n();
    const index_t part = line / this->scores.columns;
    const auto i = static_cast<int>(item - line * this->n());
    const auto member = static_cast<int>(line - part * this->scores.columns);
    const T away = this->offset(part, member, i);
    if (this->pulls.columns == 1)
      this->scores(part, i, member) = this->pulls(part, i) * away;
    else
      this->offsets(part, i, member) = away;
  }
};

template <real T>
struct find_log_densities : mixture_chunk<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const index_t part = item / this->scores.columns;
    const auto member = static_cast<int>(item - part * this->scores.columns);
    double product = 0;
    for (int i = 0; i < this->n(); ++i)
      product += this->offset(part, member, i) * this->scores(part, i, member);
    this->shares(part, member) = this->log_density(part, static_cast<T>(product));
  }
};

template <real T>
struct find_shares : mixture_chunk<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const batch<T>& shares = this->shares;
    const auto member = static_cast<int>(item);
    T largest = -number_format<T>::infinity;
    for (index_t part = 0; part < shares.count; ++part)
      largest = max(largest, shares(part, member));
    T total = 0;
    for (index_t part = 0; part < shares.count; ++part)
      total += shares(part, member) = exp(shares(part, member) - largest);
    for (index_t part = 0; part < shares.count; ++part) shares(part, member) /= total;
  }
};

template <real T>
struct average_scores : mixture_chunk<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const auto member = static_cast<int>(item / this->n());
    const auto i = static_cast<int>(item % this->n());
    T sum = 0;
    for (index_t part = 0; part < this->shares.count; ++part)
      sum += this->shares(part, member) * this->scores(part, i, member);
    this->dxdt[item] = sum;
  }
};

}  // namespace rhodes::detail
