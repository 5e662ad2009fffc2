// Every delayed link reads another line of the cache, and those reads are a stage's main cost. For
// Euler's and Heun's steps a link therefore slides a window along its source's ring, which takes
// one load in a step. It gives what `history_cursor::read` would.
#pragma once

#include <rhodes/core/fields.hpp>
#include <rhodes/methods/history.hpp>

namespace rhodes::detail {

/// A link's view of its source, for stages at the two ends of a step.
template <class Value, class T>
class link_window {
 public:
  struct ring_shape {
    int slots;
    index_t field_stride;
  };

  __device__ __forceinline__ void open(const ring_shape& shape, const T* ring, int slot, int source,
                                       lag<T> late) {
    source_ = source;
    late_ = late;
    place_ = ring + slot;
    left_ = shape.slots - slot;
    seen_ = last_ = next_ = load_fields<Value>(place_, shape.field_stride, 0);
    if (late.whole < 2) return;
    move_on(shape);
    next_ = load_fields<Value>(place_, shape.field_stride, 0);
    slide();
  }

  /// Whether it needs values that are not in the rings in time.
  __device__ __forceinline__ bool is_short() const { return late_.whole < 3; }

  /// Takes them from the source's value in a stage's input.
  __device__ __forceinline__ void look_at(const Value& input, bool at_start) {
    if (late_.whole < 2) seen_ = line_between(last_, input, late_.part);
    if (is_short() && at_start) next_ = input;
  }

  /// From the start of a step to its end.
  __device__ __forceinline__ void slide() {
    seen_ = line_between(last_, next_, late_.part);
    last_ = next_;
  }

  /// For the next `slide`.
  __device__ __forceinline__ void fetch(const ring_shape& shape) {
    move_on(shape);
    if (!is_short()) next_ = load_fields<Value>(place_, shape.field_stride, 0);
  }

  __device__ __forceinline__ const Value& seen() const { return seen_; }
  __device__ __forceinline__ int source() const { return source_; }

 private:
  __device__ __forceinline__ void move_on(const ring_shape& shape) {
    const bool wraps = --left_ == 0;
    place_ += wraps ? 1 - shape.slots : 1;
    left_ = wraps ? shape.slots : left_;
  }

  int source_;
  lag<T> late_;
  const T* place_;
  int left_;  // Slots to the end of the ring.
  Value seen_;
  Value last_;
  Value next_;
};

}  // namespace rhodes::detail
