// A recorded input: values at knots, and what lies between them.
#pragma once

#include <rhodes/core/dual.hpp>
#include <rhodes/core/vec.hpp>
#include <rhodes/methods/events.hpp>

namespace rhodes {

/// What a series is between two knots: the earlier value, a line, or a not-a-knot cubic spline.
enum class interpolation : int { hold, linear, cubic };

/// What a series has a column for.
enum class series_per : int { all, site, edge };

/// What a series is before its first knot and after its last.
struct extrapolation {
  enum class form : int { undefined, nearest, constant };

  form kind = form::undefined;
  double value = 0;
};

namespace detail {

/// It is followed by the knots, the inverse of each one's distance to the next, the values row
/// after row, and for a spline the slopes in the same order.
struct series_block {
  int count = 0;
  int width = 0;  ///< 1 if all sites share a column.
  double first = 0;
  double last = 0;
  double density = 0;  ///< Intervals for each unit.
  /// Of all that lies between the knots.
  double least = 0;
  double greatest = 0;
  double even_spacing = 0;  ///< Zero unless the knots are evenly spaced.

  [[nodiscard]] RHODES_INLINE const double* knots() const {
    return reinterpret_cast<const double*>(this + 1);
  }
  [[nodiscard]] RHODES_INLINE const double* inverses() const { return knots() + count; }
  [[nodiscard]] RHODES_INLINE const double* values(int knot, index_t column) const {
    return knots() + 2 * index_t{count} + index_t{knot} * width + (width > 1 ? column : 0);
  }
  [[nodiscard]] RHODES_INLINE const double* slopes(int knot, index_t column) const {
    return values(knot, column) + index_t{count} * width;
  }
  /// Rounding may take a time so far past an end.
  [[nodiscard]] RHODES_INLINE double slack() const {
    return 1e-13 * ::fmax(::fabs(first), ::fabs(last));
  }
};

// A block never changes, so the compiler can share one call among a thread's sites.
#define RHODES_OF_CONSTANTS RHODES_OUT_OF_LINE __attribute__((const)) inline

/// The last knot at or before `x`, or else the first.
RHODES_OF_CONSTANTS int knot_before(const series_block* block, double x) {
  const double* const knots = block->knots();
  const int last = block->count - 1;
  if (last < 0) return 0;
  const auto guess = static_cast<int>(
      ::fmin(::fmax((x - block->first) * block->density, 0.0), static_cast<double>(last)));
  const bool is_early = x < knots[guess];
  if (!is_early && (guess == last || x < knots[guess + 1])) return guess;
  int low = is_early ? 0 : guess + 1;
  int high = is_early ? guess - 1 : last;
  // Even knots are missed only by rounding.
  for (int trial = is_early ? high : low + 1; low < high; trial = (low + high + 1) / 2) {
    if (knots[trial] <= x)
      low = trial;
    else
      high = trial - 1;
  }
  return low;
}

/// The value and the slope of the piece that starts at `knot`.
template <interpolation How>
RHODES_INLINE vec<double, 2> on_piece(const series_block& block, int knot, index_t column,
                                      double x) {
  const int next = knot + 1 < block.count ? 1 : 0;
  const double start = *block.values(knot, column);
  if constexpr (How == interpolation::hold) return {start, 0};
  const double inverse = block.inverses()[knot];
  const double past = x - block.knots()[knot];
  const double chord = (*block.values(knot + next, column) - start) * inverse;
  if constexpr (How == interpolation::linear) return {start + past * chord, chord};
  const double first = *block.slopes(knot, column);
  const double bend = first + *block.slopes(knot + next, column) - 2 * chord;
  const double square = chord - first - bend;
  const double share = past * inverse;
  return {start + past * (first + share * (square + share * bend)),
          first + share * (2 * square + 3 * share * bend)};
}

template <interpolation How>
RHODES_INLINE vec<double, 2> on_series(const series_block* block, extrapolation beyond, double x,
                                       index_t column) {
  const double within = x < block->first ? block->first : x > block->last ? block->last : x;
  const vec<double, 2> found = on_piece<How>(*block, knot_before(block, within), column, within);
  if (::fabs(x - within) <= block->slack()) return found;
  const bool holds = beyond.kind == extrapolation::form::nearest && !is_nan(x);
  return {holds                                          ? found[0]
          : beyond.kind == extrapolation::form::constant ? beyond.value + 0 * x
                                                         : no_number,
          0};
}

template <interpolation How>
RHODES_OF_CONSTANTS double shared_value(const series_block* block, extrapolation::form kind,
                                        double value, double constant, double x) {
  return block == nullptr ? constant : on_series<How>(block, {kind, value}, x, 0)[0];
}

#undef RHODES_OF_CONSTANTS

}  // namespace detail

/// A parameter that is a function of one number, usually the time. A model's `set` gives it its
/// knots and values, or makes it one number. Where it is undefined it is NaN.
class series {
 public:
  RHODES_FN explicit series(interpolation how = interpolation::linear,
                            series_per each = series_per::all, extrapolation beyond = {})
      : how(how), each(each), beyond(beyond) {}

  /// If it has several, `column` is a node's `id()`, an edge's `place()` or a cell's `number()`.
  template <class X, class... Column>
  RHODES_INLINE X operator()(const X& x, Column... column) const {
    if constexpr (requires { X::is_traced; }) {
      return X::looked_up(static_cast<int>(constant), static_cast<int>(how), x, column...);
    } else {
      return how == interpolation::hold     ? at<interpolation::hold>(x, column...)
             : how == interpolation::linear ? at<interpolation::linear>(x, column...)
                                            : at<interpolation::cubic>(x, column...);
    }
  }

  /// Its nearest knot after `t`, in a `direction` of 1 or -1, for a system's `next_time`.
  [[nodiscard]] RHODES_INLINE double after(double t, double direction = 1) const {
    if (block == nullptr) return direction * detail::infinity;
    return detail::next_listed(block->knots(), block->count, t, direction);
  }

  // The rest is internal.
  [[nodiscard]] RHODES_INLINE series held_at(double value) const {
    series held(how, each, beyond);
    held.constant = value;
    return held;
  }
  template <interpolation How, real T>
  [[nodiscard]] RHODES_INLINE T at(T x) const {
#ifdef __CUDA_ARCH__
    if (block == nullptr) return static_cast<T>(constant);  // After `held_at`, no call is left.
#endif
    return static_cast<T>(detail::shared_value<How>(block, beyond.kind, beyond.value, constant, x));
  }
  template <interpolation How, real T>
  [[nodiscard]] RHODES_INLINE T at(T x, index_t column) const {
    return static_cast<T>(block == nullptr ? constant
                                           : detail::on_series<How>(block, beyond, x, column)[0]);
  }
  template <interpolation How, real T, int N>
  [[nodiscard]] RHODES_INLINE dual<T, N> at(const dual<T, N>& x, index_t column = 0) const {
    if (block == nullptr) return dual<T, N>(static_cast<T>(constant));
    const vec<double, 2> found = detail::on_series<How>(block, beyond, x.value, column);
    return {static_cast<T>(found[0]), detail::chain<T>(static_cast<T>(found[1]), x)};
  }

  const detail::series_block* block = nullptr;  ///< Null while it is `constant`.
  double constant = 0;  ///< While it is traced, its number among the parameters.
  interpolation how;
  series_per each;
  extrapolation beyond;
};

}  // namespace rhodes
