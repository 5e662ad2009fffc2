#pragma once

#include <rhodes/methods/history.hpp>
#include <rhodes/methods/noise.hpp>

namespace rhodes::detail {

/// What drives a run of fixed steps beside the state that it starts from. By default, nothing.
template <class T>
struct noise_and_past {
  step_noise<T> noise{};
  history_rings<T> past{};

  [[nodiscard]] RHODES_INLINE bool is_noisy() const { return noise.draws > 0; }
};

}  // namespace rhodes::detail
