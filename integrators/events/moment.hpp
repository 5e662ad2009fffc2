#pragma once

#include <rhodes/core/view.hpp>
#include <rhodes/methods/step_control.hpp>
#include <rhodes/methods/time.hpp>

namespace rhodes {
namespace detail {
template <class T>
struct step_samples;
}

/// The state at some time within a step, as an event's function sees it. Only the values that are
/// read are computed.
template <real T>
class moment {
 public:
  static constexpr int max_terms = 7;

  /// x + ahead * derivative.
  RHODES_INLINE moment(double time, const T* x, const T* dxdt = nullptr, double ahead = 0)
      : time_(time), x_(x), dxdt_(dxdt), weights_{static_cast<T>(ahead)} {}

  [[nodiscard]] RHODES_INLINE double time() const { return time_; }

  /// Value `i` of the state. Unchecked.
  RHODES_INLINE T operator[](index_t i) const {
    const T base = x_[i];
    if (dxdt_ != nullptr) return base + weights_[0] * dxdt_[i];
    T change = 0;
    for (int j = 0; j < terms_; ++j) change += weights_[j] * (others_[j][i] - base);
    return jitter_ != 0 ? detail::jittered(base + change, i, jitter_) : base + change;
  }

 private:
  friend detail::step_samples<T>;

  double time_;
  const T* x_;
  const T* dxdt_;
  const T* const* others_ = nullptr;
  int terms_ = 0;
  double jitter_ = 0;
  T weights_[max_terms];
};

namespace detail {

/// The polynomial through the states at some fractions of a step, from 0 to 1.
template <class T>
struct step_samples {
  time_grid step;
  int degree = 0;
  double fractions[moment<T>::max_terms + 1] = {};
  const T* states[moment<T>::max_terms + 1] = {};

  /// Within `taken`, which in a graph's loop is not `step`. `jitter` is as for `jittered`.
  [[nodiscard]] RHODES_INLINE moment<T> at(const time_grid& taken, double t,
                                           double jitter = 0) const {
    const double theta = (t - taken.origin) / taken.dt;
    moment<T> found(jittered_time<T>(t, jitter), states[0]);
    found.jitter_ = jitter;
    found.others_ = states + 1;
    found.terms_ = degree;
    for (int j = 1; j <= degree; ++j) {
      double above = 1;
      double below = 1;
      for (int k = 0; k <= degree; ++k) {
        above *= k == j ? 1 : theta - fractions[k];
        below *= k == j ? 1 : fractions[j] - fractions[k];
      }
      found.weights_[j - 1] = static_cast<T>(above / below);
    }
    return found;
  }
};

}  // namespace detail
}  // namespace rhodes
