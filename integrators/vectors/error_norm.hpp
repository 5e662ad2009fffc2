// The norm of a step's error, for each member of a batch.
#pragma once

#include <rhodes/methods/step_control.hpp>

namespace rhodes::detail {

/// In the context's memory. All are null for a step that has none.
template <class T>
struct error_estimate {
  const T* error = nullptr;
  /// It tempers the first as in `mean_square`, or else `checks` it: the larger then counts.
  const T* second = nullptr;
  bool checks = false;
  /// Or else the step has added them up itself, to so many sums for each member.
  const error_powers* sums = nullptr;
  index_t sum_count = 0;
};

template <class T>
struct weighed_error {
  error_estimate<T> estimate;
  const T* before;
  const T* after;
  tolerance allowed;
  index_t size;  ///< Of a member.

  /// The share of value i of the batch.
  RHODES_INLINE error_powers operator()(index_t member, index_t i) const {
    if (estimate.error == nullptr) return {0.0 * after[i], 0, 0, 0};
    const index_t own = i - member * size;
    const double weight =
        allowed.weight(own, allowed.absolute_at(own, member), before[i], after[i]);
    const double first = estimate.error[i] * weight;
    const double second = estimate.second != nullptr ? estimate.second[i] * weight : 0;
    return powers_of(first, second);
  }

  /// The square of the norm, from the sums over so many values.
  [[nodiscard]] RHODES_INLINE double square(const error_powers& sums, index_t values) const {
    const double inverse_count = 1 / max(static_cast<double>(values), 1.0);
    const double first =
        mean_square(sums[0], sums[1], estimate.checks ? 0 : sums[2], inverse_count);
    if (!estimate.checks || !pi_controller::accepts(first)) return first;
    const double second = mean_square(sums[2], sums[3], 0, inverse_count);
    return second <= first ? first : second;
  }
};

}  // namespace rhodes::detail
