// How large an error is, and what step to try next (Hairer, Norsett and Wanner, II.4; Hairer and
// Wanner, IV.2).
#pragma once

#include <rhodes/core/fields.hpp>
#include <rhodes/core/math.hpp>

namespace rhodes::detail {

RHODES_INLINE bool is_finite(double x) { return abs(x) < infinity; }

template <real T>
inline constexpr double epsilon = sizeof(T) == sizeof(float) ? 0x1p-23 : 0x1p-52;

/// A fixed pattern for probes, of either sign and from 1/4 to 1 in size.
RHODES_INLINE double scatter(index_t i) {
  auto mixed = static_cast<stl::uint32_t>(i + 1) * 0x9e37'79b9U;
  mixed = (mixed ^ (mixed >> 15)) * 0x85eb'ca6bU;
  const double size = 0.25 + 0x1.8p-17 * static_cast<double>(mixed >> 16);
  return (mixed & 0x8000U) != 0 ? size : -size;
}

/// Value i of a state, moved by about this share. The two signs of it have different patterns.
template <real T>
RHODES_INLINE T jittered(T x, index_t i, double share) {
  return x + static_cast<T>(abs(share) * scatter(share > 0 ? i : ~i)) * x;
}
/// A time, moved by as many of its own last places.
template <real T>
RHODES_INLINE double jittered_time(double t, double share) {
  return t + t * share * (epsilon<double> / epsilon<T>);
}

// Step control needs only a few digits, and in full these would cost a small system more than f.
namespace roughly {

RHODES_INLINE double inverse(double x) {
#ifdef __CUDA_ARCH__
  double result;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(result) : "d"(x));
  return result;
#else
  return 1 / x;
#endif
}

RHODES_INLINE float log2(float x) {
#ifdef __CUDA_ARCH__
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return ::log2f(x);
#endif
}

RHODES_INLINE float exp2(float x) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return ::exp2f(x);
#endif
}

}  // namespace roughly

/// As `layout` has them.
enum class value_kind : stl::uint8_t { plain, angle, population };

/// A population's error stays below this share of it, down to so small a value.
inline constexpr double population_share = 1e-4;
template <real T>
inline constexpr double least_population = sizeof(T) == sizeof(float) ? 1e-32 : 1e-290;

struct tolerance {
  /// No absolute tolerance is below this, so that a value that stays zero has no error.
  static constexpr double least = 1e-300;
  /// The default absolute tolerance of a field of size 1 or more.
  static constexpr double usual = 1e-9;

  double relative = 0;
  double absolute = least;
  /// For each value of the state, in the context's memory; null where all are alike.
  const double* relatives = nullptr;
  const double* absolutes = nullptr;
  const value_kind* kinds = nullptr;
  /// The absolute tolerance is the default, which follows each field. Outside a member's kernel,
  /// `of_fields` has those of each member.
  bool follows_fields = false;
  const double* of_fields = nullptr;
  field_map fields{};

  [[nodiscard]] RHODES_INLINE bool is_uniform() const {
    return relatives == nullptr && kinds == nullptr;
  }
  [[nodiscard]] RHODES_INLINE double absolute_at(index_t i, index_t member) const {
    return of_fields != nullptr ? of_fields[member * fields.count + fields.field_of(i)]
                                : given_at(i);
  }
  [[nodiscard]] RHODES_INLINE double given_at(index_t i) const {
    return absolutes != nullptr ? absolutes[i] : absolute;
  }

  [[nodiscard]] RHODES_INLINE value_kind kind_at(index_t i) const {
    return kinds != nullptr ? kinds[i] : value_kind::plain;
  }

  /// What makes value i's error a share of the norm. It is NaN if `after` is not finite.
  template <bool Uniform = false, real T>
  [[nodiscard]] RHODES_INLINE double weight(index_t i, double atol, T before, T after) const {
    constexpr double half_turn = 3.141592653589793;
    double size = abs(abs(before) > abs(after) ? before : after);
    const value_kind kind = Uniform ? value_kind::plain : kind_at(i);
    if (kind == value_kind::angle && size > half_turn) size = half_turn;
    if (kind == value_kind::population)
      atol = ::fmin(atol, population_share * (size + least_population<T>));
    const double scale = atol + (!Uniform && relatives != nullptr ? relatives[i] : relative) * size;
    return roughly::inverse(scale) + 0.0 * after;
  }
};

/// The squares and the fourth powers of both weighted estimates.
using error_powers = vec<double, 4>;

RHODES_INLINE error_powers powers_of(double first, double second) {
  return {first * first, (first * first) * (first * first), second * second,
          (second * second) * (second * second)};
}

/// An error's norm is the RMS over all values, unless fewer than one in so many carry the error.
inline constexpr int values_per_active = 16;

/// The square of the norm, from the sums of the squares and fourth powers of the weighted estimate.
/// These say how many values carry the error, so that idle ones cannot dilute it. A rough estimate
/// tempers the first as in DOP853 (Hairer, Norsett and Wanner, II.10).
RHODES_INLINE double mean_square(double sum, double fourths, double rough_sum,
                                 double inverse_count) {
  const double inverse_active = fourths / (values_per_active * sum * sum);
  if (fourths > 0 && inverse_active > inverse_count && inverse_active <= 1)
    inverse_count = inverse_active;
  return (rough_sum == 0 ? sum : sum * (sum / (sum + 0.01 * rough_sum))) * inverse_count;
}

/// Gustafsson's proportional-integral controller. It works on the squares of norms.
class pi_controller {
 public:
  /// For an error estimate that shrinks as dt^(error_order + 1).
  RHODES_FN static float exponent_for(int error_order) { return 0.5F / (error_order + 1); }
  /// False for NaN too.
  RHODES_INLINE static bool accepts(double square) { return square <= 1; }

  /// What to multiply the step by, after an attempt with this error.
  RHODES_INLINE float factor(double square, float exponent) {
    constexpr float safety = 0.9F;
    constexpr float least = 0.2F;
    const float most = just_rejected_ != 0 ? 1 : 10;
    const bool accepted = accepts(square);
    just_rejected_ = accepted ? 0 : 1;
    const float now = roughly::log2(static_cast<float>(square));
    // Fused by hand, so that every inlined copy rounds alike.
    const float power = accepted ? ::fmaf(0.2F, previous_, -0.85F * now) : -now;
    if (accepted) previous_ = ::fmaxf(now, smallest_remembered);
    return ::fminf(most, ::fmaxf(least, safety * roughly::exp2(exponent * power)));
  }

  /// Names what a checkpoint keeps.
  template <class Visit>
  void fields(Visit& visit) {
    visit("previous_error", previous_);
    visit("just_rejected", just_rejected_);
  }

 private:
  static constexpr float smallest_remembered = -26.575424F;  // The logarithm of (1e-4)^2.
  float previous_ = smallest_remembered;
  int just_rejected_ = 0;  // A bool would leave padding, which kernels do not write.
};

/// A cautious Euler step, from the norms of the state and its derivative.
RHODES_FN inline double probe_step(double state_norm, double dxdt_norm) {
  const bool telling = state_norm >= 1e-5 && dxdt_norm >= 1e-5 && is_finite(dxdt_norm);
  return telling ? 0.01 * state_norm / dxdt_norm : 1e-6;
}

/// The first step, from the norms of the derivative and of its change per time over `probe`.
RHODES_FN inline double first_step(double probe, double dxdt_norm, double change_norm,
                                   float exponent) {
  const double larger = max(dxdt_norm, change_norm);
  if (!is_finite(larger)) return probe;
  if (larger <= 1e-15) return max(1e-6, probe * 1e-3);
  return min(100 * probe, pow(0.01 / larger, 2 * exponent));
}

}  // namespace rhodes::detail
