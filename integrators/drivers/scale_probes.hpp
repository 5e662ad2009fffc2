// The loops of a `scale_review` over states in memory.
#pragma once

#include <rhodes/integrators/vectors/segments.hpp>
#include <rhodes/methods/field_scale.hpp>

namespace rhodes::detail {

/// Writes the state at which to find the `rounding` of a sample, or else its `source`.
template <class T>
struct moving_for_probe {
  segments all;
  bool rounds;
  const scale_review* reviews;
  const field_scale* scales;
  double direction;
  const T* x;
  const T* dxdt;
  T* moved;

  RHODES_FN void operator()(index_t i) const {
    moved[i] =
        rounds ? scale_review::rounded(x[i], i % all.size())
               : reviews[i / all.size()].without_lost(x[i], dxdt[i], scales[all.of(i)], direction);
  }
};

/// From f at those states. All but `x` may be null.
template <class T>
struct sampling_fields {
  const T* x;
  const T* dxdt;
  const T* rounded;
  const T* source;

  RHODES_FN field_sample operator()(index_t /*segment*/, index_t i) const {
    return {abs(x[i]), dxdt != nullptr ? abs(dxdt[i]) : 0,
            rounded != nullptr ? abs(rounded[i] - dxdt[i]) : 0,
            source != nullptr ? abs(source[i]) : 0};
  }
};

}  // namespace rhodes::detail
