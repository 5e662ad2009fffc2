// The exponential that covariance functions spend their time in. CUDA's own has a branch, which
// keeps neighbouring calls from overlapping. This one is within one unit in the last place too.
#pragma once

#include <rhodes/core/math/polynomial.cuh>

namespace rhodes::detail {

static __constant__ struct {
  double doublings_per_unit = 0x1.71547652b82fep+0;
  double log_two[2] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  // A Chebyshev fit of (e^r - 1 - r) / r^2, for |r| <= log(2) / 2, which gives e^r to 2e-17.
  double series[10] = {0x1.af38a9b0ec855p-26, 0x1.289185613a3d6p-22, 0x1.71de0dae63bb3p-19,
                       0x1.a019b90d2ae7ap-16, 0x1.a01a01a7c41d5p-13, 0x1.6c16c1788bd90p-10,
                       0x1.11111111109b3p-7,  0x1.5555555553d63p-5,  0x1.5555555555556p-3,
                       0x1.0000000000001p-1};
} exponential_constants;

static __device__ __forceinline__ double power_of_two(int exponent) {
  return __hiloint2double(static_cast<int>((1023U + exponent) << 20), 0);
}

static __device__ __forceinline__ double exponential(double x) {
  // Past 768 the result is zero or infinite, so only the sign matters. A NaN is left as it is.
  constexpr unsigned far_high_word = 0x40880000;
  const unsigned high = __double2hiint(x);
  x = __hiloint2double(
      static_cast<int>(fabs(x) > 768 ? (high & 0x80000000U) | far_high_word : high),
      __double2loint(x));
  const double shifted = fma(x, exponential_constants.doublings_per_unit, rounder);
  const double whole = shifted - rounder;
#pragma unroll
  for (const double piece : exponential_constants.log_two) x = fma(-whole, piece, x);
  const double reduced = fma(fma(polynomial(exponential_constants.series, x), x, 1.0), x, 1.0);
  // In two factors, so that overflow and underflow come of the last rounding.
  const int doublings = __double2loint(shifted);
  return reduced * power_of_two(doublings >> 1) * power_of_two(doublings - (doublings >> 1));
}

static __device__ __forceinline__ float exponential(float x) { return ::expf(x); }

}  // namespace rhodes::detail
