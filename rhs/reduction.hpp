#pragma once

#include <rhodes/core/fields.hpp>
#include <rhodes/core/math.hpp>

namespace rhodes {

/// What a pass over the sites makes of them: a field, or one number.
enum class pass_kind { cell, called, sum, mean, minimum, maximum };

/// The results of a network's reductions. Its equations hold them as the member `reduced`, and read
/// them as `site[reduced]`.
template <int Count>
struct reduced_values {
  double values[Count] = {};

  template <class T>
  [[nodiscard]] RHODES_INLINE detail::scalar_or_vec<T, Count> as() const {
    detail::scalar_or_vec<T, Count> all;
    RHODES_UNROLL
    for (int k = 0; k < Count; ++k) detail::part(all, k) = static_cast<T>(values[k]);
    return all;
  }
};

namespace detail {

template <class Value>
RHODES_INLINE auto copy_of_part(Value all, int k) {
  return part(all, k);
}

RHODES_FN constexpr bool is_reduction(pass_kind kind) {
  return kind != pass_kind::cell && kind != pass_kind::called;
}

/// What leaves a reduction as it is.
RHODES_FN constexpr double neutral_for(pass_kind kind) {
  return kind == pass_kind::minimum ? infinity : kind == pass_kind::maximum ? -infinity : 0;
}

RHODES_INLINE double folded(pass_kind kind, double total, double term) {
  return kind == pass_kind::minimum   ? min(total, term)
         : kind == pass_kind::maximum ? max(total, term)
                                      : total + term;
}

}  // namespace detail
}  // namespace rhodes
