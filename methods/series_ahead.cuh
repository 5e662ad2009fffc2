// Series that all sites read at the stage's time. A warp looks them up for its next 32 stages at
// once, a stage to a lane, and each stage then has equations in which they are plain numbers.
#pragma once

#include <rhodes/core/device/warp.cuh>

namespace rhodes::detail {

template <class Equations>
concept has_shared_series = requires(const Equations& all) { all.series_at(0.0); };

/// All lanes of a warp must work on one member, and make the same calls.
template <class Equations>
class series_ahead {
 public:
  /// Before each step, in their order. `time_at(later, stage)` is that of a stage so many steps on.
  template <class Time>
  __device__ __forceinline__ void begin_step(const Equations& /*equations*/, int /*stages*/,
                                             const Time& /*time_at*/) {}
  __device__ __forceinline__ const Equations& at(const Equations& equations, int /*stage*/) const {
    return equations;
  }
};

template <has_shared_series Equations>
class series_ahead<Equations> {
 public:
  template <class Time>
  __device__ __forceinline__ void begin_step(const Equations& equations, int stages,
                                             const Time& time_at) {
    first_lane_ += stages;
    if (first_lane_ + stages <= warp_lanes) return;
    first_lane_ = 0;
    const int lane = threadIdx.x % warp_lanes;
    values_ = equations.series_at(time_at(lane / stages, lane % stages));
  }

  __device__ __forceinline__ Equations at(const Equations& equations, int stage) const {
    return equations.with_series(shuffled(values_, [lane = first_lane_ + stage](unsigned word) {
      return __shfl_sync(~0U, word, lane);
    }));
  }

 private:
  decltype(static_cast<const Equations*>(nullptr)->series_at(0.0)) values_{};
  int first_lane_ = warp_lanes;
};

}  // namespace rhodes::detail
