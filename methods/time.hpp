#pragma once

#include <rhodes/core/math.hpp>

namespace rhodes {
namespace detail {

/// Steps of `dt` from `origin`. No time lies past `end`, even by rounding.
struct time_grid {
  double origin = 0;
  double dt = 0;
  double end = 0;

  /// The time `fraction` of the way through a step. It is a product, so no error builds up.
  [[nodiscard]] RHODES_FN double at(index_t step, double fraction = 0) const {
    return clamp(::fma(static_cast<double>(step) + fraction, dt, origin));
  }

  [[nodiscard]] RHODES_FN double clamp(double t) const {
    return dt > 0 ? min(max(t, origin), end) : max(min(t, origin), end);
  }
};

/// `count` consecutive steps of a grid.
struct step_run {
  time_grid grid;
  index_t first = 0;
  index_t count = 1;
};

/// A `step_run` for each member, in the context's memory.
struct step_clocks {
  const step_run* first = nullptr;
  index_t stride = 0;  ///< In bytes; 0 if they share one.

  RHODES_INLINE const step_run& operator[](index_t member) const {
    return *reinterpret_cast<const step_run*>(reinterpret_cast<const char*>(first) +
                                              member * stride);
  }
};

/// Fixed steps on their grid of whole ones: from `first` on, or a part of that one alone.
struct step_part {
  double origin = 0;
  index_t first = 0;  ///< The whole step that is the steps' own number 0.
  /// As fractions of it.
  double from = 0;
  double to = 1;
};

/// The grid whose first step goes from `from` to `to`.
RHODES_FN inline time_grid one_step(double from, double to) { return {from, to - from, to}; }

[[noreturn]] void throw_time_is_on_gpu();

}  // namespace detail

/// The time of one evaluation; `t()` gives it. While a capturable `rhs` is recorded into a CUDA
/// graph the time is in GPU memory, and `t()` may be called only inside kernels.
class stage_time {
 public:
  RHODES_FN stage_time(double t = 0) : value_(t) {}
  RHODES_FN stage_time(detail::step_clocks clocks, index_t steps_ahead, double fraction)
      : clocks_(clocks), steps_ahead_(steps_ahead), value_(fraction) {}

  RHODES_FN double operator()() const {
#if !defined(__CUDA_ARCH__) && !defined(RHODES_JIT_VECTOR_WIDTH)
    if (clocks_.first != nullptr) detail::throw_time_is_on_gpu();
#endif
    return of(0);
  }

  /// Internal: the time of a member of a batch.
  [[nodiscard]] RHODES_FN double of(index_t member) const {
    if (clocks_.first == nullptr) return value_;
    return clocks_[member].grid.at(clocks_[member].first + steps_ahead_, value_);
  }

 private:
  detail::step_clocks clocks_;
  index_t steps_ahead_ = 0;
  double value_;
};

}  // namespace rhodes
