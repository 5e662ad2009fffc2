// Interval arithmetic for the terms of f that depend on time. Beside its bounds, a range says
// whether a step over it would cross a switch, or pass over a feature between its stages.
#pragma once

#include <rhodes/methods/step_control.hpp>

namespace rhodes::detail {

/// The shares of an interval that a step could cover: about so much if below 1, and else all.
struct coverage {
  float unswitched = 1e30F;  ///< Up to the first jump or kink.
  float resolved = 1e30F;    ///< With no function's argument moving by more than its own scale.
  /// The same for divisors. Their zeros may cancel, and are not to be approached too closely.
  float undivided = 1e30F;

  [[nodiscard]] RHODES_INLINE bool switches() const { return unswitched < 1; }
  friend RHODES_INLINE coverage operator&(coverage a, coverage b) {
    return {::fminf(a.unswitched, b.unswitched), ::fminf(a.resolved, b.resolved),
            ::fminf(a.undivided, b.undivided)};
  }
};

/// A truth is a range from 0 to 1. Bounds that are NaN raise no alarm, since f is then NaN too.
struct range {
  double low;
  double high;
  double first;  ///< The value where the interval starts.
  coverage cover{};

  RHODES_INLINE range(double constant) : low(constant), high(constant), first(constant) {}
  RHODES_INLINE range(double one, double other, double start, coverage shares = {})
      : low(::fmin(one, other)), high(::fmax(one, other)), first(start), cover(shares) {}

  [[nodiscard]] RHODES_INLINE bool is_constant() const { return low == high; }
  [[nodiscard]] RHODES_INLINE bool holds_zero() const { return low <= 0 && high >= 0; }
  /// The least magnitude.
  [[nodiscard]] RHODES_INLINE double nearest() const { return ::fmax(::fmax(low, -high), 0.0); }
  [[nodiscard]] RHODES_INLINE double farthest() const { return ::fmax(-low, high); }
};

/// The operations, by the names that the text's terms have.
namespace bounds {

/// f may fuse or reorder what is done here, so a switch has a few places' leeway.
RHODES_INLINE range widened(range x) {
  constexpr double leeway = 0x1p-51;
  if (x.is_constant()) return x;
  x.low *= x.low > 0 ? 1 - leeway : 1 + leeway;
  x.high *= x.high > 0 ? 1 + leeway : 1 - leeway;
  return x;
}

/// `x` meets a switch at `level`, which lies within it. A line through its ends says where.
RHODES_INLINE coverage switching(const range& x, double level) {
  if (x.cover.switches()) return x.cover;
  const double share = (level - x.first) / ((x.first < level ? x.high : x.low) - x.first);
  return {share >= 0 && share < 1 ? ::fminf(static_cast<float>(share), 0.999F) : 0.5F,
          x.cover.resolved, x.cover.undivided};
}

RHODES_INLINE coverage within(coverage before, double width, double allowed) {
  return before & coverage{.resolved = static_cast<float>(allowed * roughly::inverse(width))};
}

/// For an argument whose function changes near zero, and levels off or runs away far from it.
RHODES_INLINE coverage saturating(const range& x) {
  constexpr double far = 64;
  const double width = ::fmin(x.high, far) - ::fmax(x.low, -far);
  return width > 0 ? within(x.cover, width, 2 + x.nearest()) : x.cover;
}

RHODES_INLINE range negate(const range& x) { return {-x.high, -x.low, -x.first, x.cover}; }
RHODES_INLINE range add(const range& a, const range& b) {
  return widened({a.low + b.low, a.high + b.high, a.first + b.first, a.cover & b.cover});
}
RHODES_INLINE range subtract(const range& a, const range& b) { return add(a, negate(b)); }

RHODES_INLINE range multiply(const range& a, double b) {
  return b == 0 ? range(0) : widened({a.low * b, a.high * b, a.first * b, a.cover});
}
RHODES_INLINE range multiply(double a, const range& b) { return multiply(b, a); }
RHODES_INLINE range multiply(const range& a, const range& b) {
  if (a.farthest() == 0 || b.farthest() == 0) return 0;
  const range by_low(a.low * b.low, a.high * b.low, 0);
  const range by_high(a.low * b.high, a.high * b.high, 0);
  return widened({::fmin(by_low.low, by_high.low), ::fmax(by_low.high, by_high.high),
                  a.first * b.first, a.cover & b.cover});
}

RHODES_INLINE range divide(const range& a, double b) {
  return widened({a.low / b, a.high / b, a.first / b, a.cover});
}
RHODES_INLINE range divide(const range& a, const range& b) {
  if (b.is_constant()) return divide(a, b.low);
  const auto dividing = [&](double width, double allowed) {
    return a.cover & b.cover & coverage{.undivided = within({}, width, allowed).resolved};
  };
  if (b.holds_zero()) return {-infinity, infinity, a.first / b.first, dividing(4, 1)};
  // A divisor that is already huge, as a sigmoid's, may grow the faster.
  const double least = log(b.nearest());
  const coverage cover =
      dividing(::fmin(log(b.farthest()), 710.0) - least, 2 + ::fmax(0.0, least - 30) / 2);
  return multiply(a, range(1 / b.low, 1 / b.high, 1 / b.first, cover));
}

RHODES_INLINE range less(const range& a, const range& b) {
  if (a.high < b.low) return 1;
  if (!(a.low < b.high)) return 0;
  return {0, 1, a.first < b.first ? 1.0 : 0.0, switching(subtract(b, a), 0)};
}
RHODES_INLINE range opposite(const range& x) {
  return {1 - x.high, 1 - x.low, 1 - x.first, x.cover};
}
RHODES_INLINE range at_most(const range& a, const range& b) { return opposite(less(b, a)); }
RHODES_INLINE range both(const range& a, const range& b) {
  if (a.high == 0 || b.high == 0) return 0;
  return {a.low * b.low, 1, a.first * b.first, a.cover & b.cover};
}
RHODES_INLINE range either(const range& a, const range& b) {
  return opposite(both(opposite(a), opposite(b)));
}
/// It holds for more than an instant only while both sides stand still.
RHODES_INLINE range equal(const range& a, const range& b) {
  if (a.is_constant() && b.is_constant()) return a.low == b.low ? 1 : 0;
  const coverage cover = a.cover & b.cover;
  if (a.high < b.low || b.high < a.low || !cover.switches()) return 0;
  return {0, 1, a.first == b.first ? 1.0 : 0.0, cover};
}

RHODES_INLINE range select(const range& test, const range& a, const range& b) {
  if (test.is_constant()) return test.low != 0 ? a : b;
  coverage cover = test.cover & a.cover & b.cover;
  // A branch has no meaning where it is not taken, so its own switches do not say where one is.
  cover.unswitched = test.cover.unswitched;
  return {::fmin(a.low, b.low), ::fmax(a.high, b.high), test.first != 0 ? a.first : b.first, cover};
}
RHODES_INLINE range min(const range& a, const range& b) {
  if (a.high <= b.low) return a;
  if (!(a.low < b.high)) return b;
  return {::fmin(a.low, b.low), ::fmin(a.high, b.high), ::fmin(a.first, b.first),
          switching(subtract(b, a), 0)};
}
RHODES_INLINE range max(const range& a, const range& b) {
  return negate(min(negate(a), negate(b)));
}
RHODES_INLINE range abs(const range& x) {
  return {x.nearest(), x.farthest(), ::fabs(x.first),
          x.low < 0 && x.high > 0 ? switching(x, 0) : x.cover};
}
RHODES_INLINE range floor(const range& x) {
  const double low = ::floor(x.low);
  const double high = ::floor(x.high);
  if (!(low < high)) return low;
  const double first = ::floor(x.first);
  return {low, high, first, switching(x, x.high - x.first > x.first - x.low ? first + 1 : first)};
}

/// Of a function that only rises or only falls, between `least` and `most`.
template <class Function>
RHODES_INLINE range monotone(const Function& f, const range& x, coverage cover,
                             double least = -infinity, double most = infinity) {
  const auto at = [&](double value) { return f(::fmin(::fmax(value, least), most)); };
  return widened({at(x.low), at(x.high), at(x.first), cover});
}

#define RHODES_MONOTONE(name, ...)                                               \
  RHODES_INLINE range name(const range& x) {                                     \
    return monotone([](double value) { return ::name(value); }, x, __VA_ARGS__); \
  }
RHODES_MONOTONE(exp, saturating(x))
RHODES_MONOTONE(expm1, saturating(x))
RHODES_MONOTONE(sinh, saturating(x))
RHODES_MONOTONE(tanh, saturating(x))
RHODES_MONOTONE(erf, saturating(x))
RHODES_MONOTONE(erfc, saturating(x))
RHODES_MONOTONE(atan, within(x.cover, x.high - x.low, 2 + 2 * x.nearest()))
RHODES_MONOTONE(asinh, within(x.cover, x.high - x.low, 2 + 2 * x.nearest()))
RHODES_MONOTONE(cbrt, x.cover)
RHODES_MONOTONE(sqrt, x.cover, 0)
RHODES_MONOTONE(log, x.cover, 0)
RHODES_MONOTONE(log2, x.cover, 0)
RHODES_MONOTONE(log10, x.cover, 0)
RHODES_MONOTONE(log1p, x.cover, -1)
RHODES_MONOTONE(acosh, x.cover, 1)
RHODES_MONOTONE(asin, x.cover, -1, 1)
RHODES_MONOTONE(acos, x.cover, -1, 1)
RHODES_MONOTONE(atanh, x.cover, -1, 1)
#undef RHODES_MONOTONE

RHODES_INLINE range cosh(const range& x) {
  return monotone([](double value) { return ::cosh(value); }, abs(x), saturating(x));
}

inline constexpr double pi = 3.141592653589793;

/// Whether `x` holds `place` plus some multiple of `period`.
RHODES_INLINE bool passes(const range& x, double place, double period) {
  return ::floor((x.high - place) / period) > ::floor((x.low - place) / period);
}

/// Of a sine or a cosine, which is 1 at `crest`.
template <class Function>
RHODES_INLINE range wave(const Function& f, const range& x, double crest) {
  range found = monotone(f, x, within(x.cover, x.high - x.low, 1.5));
  if (passes(x, crest, 2 * pi)) found.high = 1;
  if (passes(x, crest + pi, 2 * pi)) found.low = -1;
  return {::fmax(found.low, -1.0), ::fmin(found.high, 1.0), found.first, found.cover};
}
RHODES_INLINE range sin(const range& x) {
  return wave([](double value) { return rhodes::sin(value); }, x, pi / 2);
}
RHODES_INLINE range cos(const range& x) {
  return wave([](double value) { return rhodes::cos(value); }, x, 0);
}
/// A pole is a switch, so that atan(tan(t)) is a sawtooth.
RHODES_INLINE range tan(const range& x) {
  if (!passes(x, pi / 2, pi))
    return monotone([](double value) { return ::tan(value); }, x, x.cover);
  return {-infinity, infinity, ::tan(x.first), x.cover & coverage{.unswitched = 0.5F}};
}

RHODES_INLINE range atan2(const range& y, const range& x) {
  const double first = ::atan2(y.first, x.first);
  if (x.low < 0 && y.low < 0 && y.high >= 0) return {-pi, pi, first, x.cover & switching(y, 0)};
  const range at_low(::atan2(y.low, x.low), ::atan2(y.high, x.low), 0);
  const range at_high(::atan2(y.low, x.high), ::atan2(y.high, x.high), 0);
  const double low = ::fmin(at_low.low, at_high.low);
  const double high = ::fmax(at_low.high, at_high.high);
  return widened({low, high, first, within(x.cover & y.cover, high - low, 1)});
}

/// A high power is a narrow feature where its base is near 1, as an exponential is near 0.
RHODES_INLINE range pow(const range& base, const range& exponent) {
  const double p = exponent.low;
  const bool is_whole = exponent.is_constant() && p == ::floor(p);
  const range size(base.nearest(), base.farthest(), ::fabs(base.first), base.cover);
  const coverage cover = exponent.is_constant() && ::fabs(p) < 8
                             ? base.cover
                             : saturating(multiply(exponent, log(size)));
  if (!exponent.is_constant()) {
    range found = exp(multiply(exponent, log(base)));
    found.cover = cover;
    return found;
  }
  const range raised =
      monotone([p](double value) { return ::pow(value, ::fabs(p)); },
               is_whole && ::floor(p / 2) == p / 2 ? size : base, cover, is_whole ? -infinity : 0);
  return p < 0 ? divide(range(1), raised) : raised;
}
RHODES_INLINE range square(const range& x) {
  return widened(
      {x.nearest() * x.nearest(), x.farthest() * x.farthest(), x.first * x.first, x.cover});
}

}  // namespace bounds
}  // namespace rhodes::detail
