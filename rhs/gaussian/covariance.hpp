// What a covariance function sees, and the one place that calls it.
#pragma once

#include <rhodes/core/dual.hpp>
#include <rhodes/rhs/gaussian/tuning.hpp>

namespace rhodes {

/// The inputs of one observation.
template <real T>
class point {
 public:
  RHODES_FN point(const T* inputs, int dimensions, index_t observation)
      : inputs_(inputs), dimensions_(dimensions), observation_(observation) {}

  [[nodiscard]] RHODES_FN int size() const { return dimensions_; }
  RHODES_FN T operator[](int input) const { return inputs_[input]; }
  /// Whether both are the same observation, and so have the same noise. Equal inputs are not
  /// enough.
  friend RHODES_FN bool operator==(point a, point b) { return a.observation_ == b.observation_; }

 private:
  const T* inputs_;
  int dimensions_;
  index_t observation_;
};

namespace detail {

template <real T>
struct point_set {
  const T* inputs = nullptr;
  int dimensions = 0;
  index_t first_observation = 0;

  RHODES_INLINE point<T> operator[](int i) const {
    return {inputs + index_t{i} * dimensions, dimensions, first_observation + i};
  }
};

template <real T>
struct plain_values {
  const T* values;

  RHODES_INLINE T operator[](int i) const { return values[i]; }
  /// Whether anything that depends only on the hyperparameters in [from, to) matters.
  RHODES_INLINE static bool needs(int /*from*/, int /*to*/) { return true; }
};

/// Hyperparameters as dual numbers, of which N from `first` on vary.
template <real T, int N>
struct varied_values {
  const T* values;
  int first;

  RHODES_INLINE dual<T, N> operator[](int i) const {
    dual<T, N> varied = values[i];
    RHODES_UNROLL
    for (int k = 0; k < N; ++k) varied.derivative[k] = i - first == k ? 1 : 0;
    return varied;
  }
  [[nodiscard]] RHODES_INLINE bool needs(int from, int to) const {
    return from < first + N && to > first;
  }
};

template <class Covariance>
concept names_hyperparameters = requires { Covariance::hyperparameters; };

template <class Covariance, real T>
struct covariance_calls {
  /// 0 if it is known only at run time.
  static constexpr int count = [] {
    if constexpr (names_hyperparameters<Covariance>)
      return static_cast<int>(sizeof(Covariance::hyperparameters) / sizeof(const char*));
    else
      return 0;
  }();
  /// The derivatives that one pass over the matrix takes.
  static constexpr int directions = tuning::directions_per_pass(count);
  using tangents = vec<T, directions>;

  const Covariance& function;
  const T* theta;

  RHODES_INLINE T value(point<T> a, point<T> b) const {
    return function.template covariance<T>(a, b, plain_values<T>{theta});
  }

  /// By the hyperparameters from `first` on.
  RHODES_INLINE tangents derivatives(point<T> a, point<T> b, int first) const {
    const varied_values<T, directions> varied{theta, count > 0 && count <= directions ? 0 : first};
    return function.template covariance<dual<T, directions>>(a, b, varied).derivative;
  }
};

}  // namespace detail
}  // namespace rhodes
