#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/steppers/steppers.hpp>
#include <rhodes/integrators/steppers/tapped_saves.hpp>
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

  /// Takes a run, and waits for it. `queue(from, to, steps, guard)` takes a piece of it, in which
  /// the buffers change places after every `steps_per_turn`. `taps` may be null.
  template <real T>
  guarded_progress take(T* current, T* next, const step_run& steps, double bound,
                        index_t steps_per_turn, const tapped_saves<T>* taps, const auto& queue) {
    const auto for_pieces = [taps](const step_run& all, const auto& visit) {
      taps != nullptr ? taps->for_pieces(all, visit) : visit(all, -1);
    };
    const auto swaps = [=](const step_run& piece) {
      return divide_up(piece.count, steps_per_turn) % 2 == 1;
    };
    guard_state* const guard = arm(bound);
    for_pieces(steps, [&](const step_run& piece, index_t row) {
      queue(current, next, piece, guard);
      if (swaps(piece)) std::swap(current, next);
      if (row >= 0) taps->fill(row, current);
    });
    seen_ = context_.to_host(state_.values()).front();
    // Ranks take single steps, so none has overwritten the start of one that another has refused.
    const index_t taken = context_.ranks().combine(min(steps.count, seen_.halted_at - steps.first),
                                                   [](index_t a, index_t b) { return min(a, b); });
    bool in_next = false;
    for_pieces({steps.grid, steps.first, taken},
               [&](const step_run& piece, index_t /*row*/) { in_next = in_next != swaps(piece); });
    return {taken, in_next};
  }

 private:
  context context_;
  buffer<guard_state> state_;
  guard_state seen_{.bound = -1};
};

}  // namespace rhodes::detail
