#pragma once

#include <rhodes/core/device/mirrored.hpp>
#include <rhodes/integrators/steppers/steppers.hpp>

#include <span>

namespace rhodes::detail {

/// f between steps, for some members of a batch, each at its own time.
template <real T>
class member_probe {
 public:
  explicit member_probe(counted_rhs<T> f) : f_(f), clocks_(f.context(), f.count()) {}

  /// `step_of(member)` starts at that member's time. The others are then left alone.
  void aim(std::span<const index_t> members, const auto& step_of) {
    for (step_run& clock : clocks_) clock.count = 0;
    for (const index_t member : members) clocks_[member] = {step_of(member)};
    clocks_.upload();
  }

  [[nodiscard]] step_clocks clocks() { return {clocks_.on_device(), sizeof(step_run)}; }

  /// At that fraction of those steps.
  void evaluate(const T* x, T* out, double fraction = 0) {
    const memory_space space = space_of(f_.context());
    const stage_time t = f_.members != nullptr ? stage_time(clocks(), 0, fraction)
                                               : stage_time(clocks_[0].grid.at(0, fraction));
    f_.evaluate({x, f_.size(), space}, {out, f_.size(), space}, t, clocks());
  }

 private:
  counted_rhs<T> f_;
  mirrored<step_run> clocks_;
};

}  // namespace rhodes::detail
