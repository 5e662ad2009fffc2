// How a model says that it has noise or delays.
#pragma once

#include <rhodes/rhs/model_kernels.hpp>

#include <numeric>

namespace rhodes {

/// Inherit this beside `rhs` to make the model dx = f dt + g dW, with a Wiener process of its own
/// for each value. A member of a family gives its equations a `noise` function instead.
template <real T>
class with_noise {
 public:
  virtual ~with_noise() = default;
  /// Writes g(t, x) to every element of `amplitude`, under the rules of `evaluate`.
  virtual void noise(view<const T> x, view<T> amplitude, stage_time t) = 0;
  /// Return `additive` if g does not depend on x, which allows the method sra1.
  [[nodiscard]] virtual noise_kind kind_of_noise() const { return noise_kind::multiplicative; }
};

namespace detail {

/// Null unless the model has a `noise` of that kind.
template <real T>
with_noise<T>* separate_noise_of(const rhs<T>& model) {
  return dynamic_cast<with_noise<T>*>(const_cast<rhs<T>*>(&model));
}

template <real T>
noise_kind noise_of(const rhs<T>& model) {
  const with_noise<T>* own = separate_noise_of(model);
  return own != nullptr ? own->kind_of_noise() : traits_of(model).fused_noise;
}

template <real T>
std::optional<double> longest_delay_of(const rhs<T>& model) {
  return kernels_of(model).longest_delay();
}

/// The fields that its history holds.
template <real T>
std::vector<int> delayed_fields_of(const rhs<T>& model) {
  std::vector<int> all(model.layout().fields.size());
  std::iota(all.begin(), all.end(), 0);
  return kernels_of(model).delayed_fields().value_or(all);
}

/// Throws `input_error` if the model has noise or delays, which `user` would not see.
template <real T>
void require_unforced(const rhs<T>& model, const char* user) {
  require(!longest_delay_of(model), "the model has delays, which ", user,
          " cannot follow: pass it to solve");
  require(noise_of(model) == noise_kind::none, "the model has noise, which ", user,
          " would leave out: pass it to solve");
}

}  // namespace detail
}  // namespace rhodes
