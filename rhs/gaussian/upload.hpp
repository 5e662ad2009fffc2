#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/linalg/dense/jobs.hpp>

#include <span>

namespace rhodes::detail {

/// Throws `input_error`, naming `what` and the place, for a value that is not finite as a T.
template <real T>
void require_numbers(std::span<const double> values, const char* what) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    require(is_number(static_cast<T>(values[i])), "value ", i, " of ", what, " is ", values[i],
            ", which is not finite", std::is_same_v<T, float> ? " in float" : "");
  }
}

/// `values - origin` in the context's memory, once checked.
template <real T>
buffer<T> upload(const context& ctx, std::span<const double> values, const char* what,
                 double origin = 0) {
  require_numbers<T>(values, what);
  std::vector<T> shifted(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) shifted[i] = static_cast<T>(values[i] - origin);
  return {ctx, shifted};
}

}  // namespace rhodes::detail
