#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/steppers/steppers.hpp>
#include <rhodes/methods/guard.hpp>

namespace rhodes::detail {

/// The host's side of a `step_guard`.
class guard_memory {
 public:
  explicit guard_memory(const context& ctx) : context_(ctx), state_(ctx, 1) {}

  /// Makes the guard ready for a run.
  guard_state* arm(double bound) {
    if (seen_.halted_at != guard_state::never || seen_.bound != bound) {
      seen_ = {.bound = bound};
      copy_bytes(context_, &seen_, state_.data(), sizeof(seen_));
    }
    return state_.data();
  }

  /// Waits for a run in which the buffers changed places after every `steps_per_turn`.
  guarded_progress finish(const step_run& steps, index_t steps_per_turn) {
    seen_ = context_.to_host(state_.values()).front();
    // Ranks take single steps, so none has overwritten the start of one that another has refused.
    const index_t taken = context_.ranks().combine(min(steps.count, seen_.halted_at - steps.first),
                                                   [](index_t a, index_t b) { return min(a, b); });
    return {taken, divide_up(taken, steps_per_turn) % 2 == 1};
  }

 private:
  context context_;
  buffer<guard_state> state_;
  guard_state seen_{.bound = -1};
};

}  // namespace rhodes::detail
