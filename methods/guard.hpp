// Steps that stop themselves. Once a step's result leaves a bound, later steps store nothing, so
// the step's start is still there. Two buffers can then take turns for a whole run with no look
// from the host, and no third copy to fall back on.
#pragma once

#include <rhodes/methods/time.hpp>

namespace rhodes::detail {

/// In the context's memory.
struct guard_state {
  static constexpr index_t never = 0x7fff'ffff'ffff'ffff;

  index_t halted_at = never;  ///< The step whose result was out of bounds.
  double bound = 0;           ///< The largest magnitude allowed. It is finite.
  unsigned arrivals = 0;      ///< For a kernel whose blocks wait for each other between steps.
};

/// One step's view of the guard. All threads that halt a run write the same number, and a step
/// does not mind whether it sees its own.
struct step_guard {
  guard_state* state = nullptr;     ///< Null if there is no guard.
  const step_run* clock = nullptr;  ///< If there is one, `ahead` counts from its first step.
  index_t ahead = 0;
  bool judges = false;  ///< Whether the work in hand writes the step's result.

  [[nodiscard]] RHODES_INLINE index_t step() const {
    return ahead + (clock != nullptr ? clock->first : 0);
  }
  /// A cached read will do, because steps are parted by launches or barriers. An uncached one from
  /// every warp would take longer than a stage.
  [[nodiscard]] RHODES_INLINE bool halted() const {
    return state != nullptr && state->halted_at < step();
  }
  RHODES_INLINE void halt() const {
    auto& halted_at = *static_cast<volatile index_t*>(&state->halted_at);
    if (halted_at == guard_state::never) halted_at = step();
  }
};

/// True for NaN too.
template <class T>
RHODES_INLINE bool exceeds(T value, T bound) {
  return !(abs(value) <= bound);
}

}  // namespace rhodes::detail
