// One Rosenbrock step for each of a batch of members, with dense Jacobians and the batched LU.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/methods/rosenbrock.hpp>
#include <rhodes/methods/time.hpp>

#include <functional>

namespace rhodes::detail {

inline constexpr index_t max_values_for_rosenbrock = 4096;

/// The fraction of a step that stands for the time at which df/dt is probed.
inline constexpr double probing_fraction = -1;

template <real T>
RHODES_INLINE double rosenbrock_time(const time_grid& step, double fraction) {
  if (step.dt == 0) return step.origin;
  return step.at(0, fraction < 0 ? time_probe<T>(step.origin, step.dt) : fraction);
}

template <class T>
struct batch_functions {
  /// f of all members, each at `rosenbrock_time` of its own step.
  std::function<void(const T* x, double fraction, T* out)> evaluate;
  /// Their exact Jacobians at the steps' starts, column after column, or false if there are none.
  std::function<bool(const T* x, T* out)> differentiate;
};

/// A step's vectors, member after member.
template <class T>
struct rosenbrock_vectors {
  T* increments[rosenbrock_tableau::stages];
  T* end_dxdt;
  T* error;

  /// Value i of the state at `theta` of the way through the step, less that at its start.
  [[nodiscard]] RHODES_INLINE T change(const rosenbrock_tableau& method, double theta,
                                       index_t i) const {
    T sum = 0;
    for (int j = 0; j < rosenbrock_tableau::stages; ++j)
      sum += static_cast<T>(method.interpolant_weight(j, theta)) * increments[j][i];
    return sum;
  }
};

template <real T>
class rosenbrock_stages {
 public:
  rosenbrock_stages(const context& ctx, index_t members, index_t size);
  static index_t bytes_per_member(index_t size);

  /// For the first `members`. `steps` is in the context's memory.
  void attempt(const batch_functions<T>& f, index_t members, const time_grid* steps, const T* x,
               const T* dxdt, T* result);
  [[nodiscard]] const rosenbrock_vectors<T>& vectors() const { return vectors_; }
  /// For a single member.
  void interpolate(const T* x, double theta, T* out) const;

 private:
  static constexpr int vector_count = rosenbrock_tableau::stages + 3;

  void take_differences(const batch_functions<T>& f, index_t members, const T* x, const T* dxdt);

  context context_;
  index_t size_;
  buffer<T> matrices_;
  buffer<int> rows_;
  buffer<T> memory_;
  rosenbrock_vectors<T> vectors_{};
  T* input_;
  T* later_dxdt_;
};

}  // namespace rhodes::detail
