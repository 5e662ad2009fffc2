// How a model says that it has noise or delays. `solve` finds these by dynamic_cast.
#pragma once

#include <rhodes/rhs/amplitude.hpp>
#include <rhodes/rhs/rhs.hpp>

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

/// A model whose `run_stage` calls the `noise` of its equations.
class fuses_noise {
 public:
  virtual ~fuses_noise() = default;
  [[nodiscard]] virtual noise_kind fused_noise() const = 0;
};

/// A model whose stages may read the past of its sites' fields.
class reads_past {
 public:
  virtual ~reads_past() = default;
  /// With the parameters as they are now; empty if it has no delays.
  [[nodiscard]] virtual std::optional<double> longest_delay() const = 0;
};

template <real T>
noise_kind noise_of(const rhs<T>& model) {
  if (const auto* own = dynamic_cast<const with_noise<T>*>(&model)) return own->kind_of_noise();
  const auto* fused = dynamic_cast<const fuses_noise*>(&model);
  return fused != nullptr ? fused->fused_noise() : noise_kind::none;
}

template <real T>
std::optional<double> longest_delay_of(const rhs<T>& model) {
  const auto* delayed = dynamic_cast<const reads_past*>(&model);
  return delayed != nullptr ? delayed->longest_delay() : std::nullopt;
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
