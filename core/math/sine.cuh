// The sine and cosine that coupled oscillators spend their time in. CUDA's own choose between two
// polynomials through a table, and round to an integer in a slow unit. Here a sine is fifteen
// multiply-adds, and both together are twenty. They are within 2.5 units in the last place.
#pragma once

#include <rhodes/core/math/polynomial.cuh>
#include <rhodes/core/vec.hpp>

namespace rhodes::detail {

/// A multiple of pi, to three times the precision of a double.
struct period {
  constexpr period(double times)
      : inverse(0x1.45f306dc9c883p-2 / times),
        length{times * 0x1.921fb54442d18p+1, times * 0x1.1a62633145c07p-53,
               times * -0x1.f1976b7ed8fbcp-109} {}

  /// Returns r, where x = count * period + r, and gives the low bits of the count.
  __device__ __forceinline__ double reduce(double x, unsigned& count) const {
    const double shifted = fma(x, inverse, rounder);
    const double whole = shifted - rounder;
#pragma unroll
    for (const double piece : length) x = fma(-whole, piece, x);
    count = __double2loint(shifted);
    return x;
  }

  double inverse;
  double length[3];
};

static __constant__ struct {
  period half_turn = {1};
  period quarter_turn = {0.5};
  // A Chebyshev fit of (sin r - r) / r^3 in r^2, for |r| <= pi / 2, good to 4e-19.
  double series[8] = {0x1.89a3f16388edcp-49,  -0x1.ae513415aadccp-41, 0x1.6124014cbe2fcp-33,
                      -0x1.ae6455a1a9e7ep-26, 0x1.71de3a54562a8p-19,  -0x1.a01a01a018aa6p-13,
                      0x1.1111111111107p-7,   -0x1.5555555555555p-3};
  // Fits of the same, and of (cos r - 1 + r^2 / 2) / r^4, for |r| <= pi / 4, good to 3e-17.
  double near_sine[6] = {0x1.5e0b15ed56699p-33,  -0x1.ae600af77bf94p-26, 0x1.71de37967f49ep-19,
                         -0x1.a01a019e83a29p-13, 0x1.1111111110bb2p-7,   -0x1.5555555555555p-3};
  double near_cosine[6] = {-0x1.907d9f5b4de2bp-37, 0x1.1eeb68e39cf4dp-29,  -0x1.27e4fa17d4a58p-22,
                           0x1.a01a019f4eabep-16,  -0x1.6c16c16c16967p-10, 0x1.5555555555555p-5};
} sine_constants;

/// -x if the top bit of `bits` is set.
static __device__ __forceinline__ double flip(double x, unsigned bits) {
  const unsigned high = __double2hiint(x) ^ (bits & 0x80000000U);
  return __hiloint2double(static_cast<int>(high), __double2loint(x));
}

/// Whether `reduce` is good for x: not for 2^30 or more, infinity or NaN.
static __device__ __forceinline__ bool is_moderate(double x) {
  return (__double2hiint(x) & 0x7fffffff) < (1023 + 30) << 20;
}

static __device__ __noinline__ double sine_of_large(double x) { return ::sin(x); }
static __device__ __noinline__ double cosine_of_large(double x) { return ::cos(x); }

static __device__ __forceinline__ double sine(double x) {
  unsigned halves = 0;
  double r = sine_constants.half_turn.reduce(x, halves);
  r = flip(r, halves << 31);
  const double r2 = r * r;
  const double result = fma(polynomial(sine_constants.series, r2) * r2, r, r);
  return is_moderate(x) ? result : sine_of_large(x);
}

static __device__ __forceinline__ vec<double, 2> sine_and_cosine(double x) {
  unsigned quarters = 0;
  const double r = sine_constants.quarter_turn.reduce(x, quarters);
  const double r2 = r * r;
  const double s = fma(polynomial(sine_constants.near_sine, r2), r2 * r, r);
  const double c = fma(fma(polynomial(sine_constants.near_cosine, r2), r2, -0.5), r2, 1.0);
  const bool odd = (quarters & 1) != 0;
  const vec<double, 2> result{flip(odd ? c : s, quarters << 30),
                              flip(odd ? s : c, (quarters + 1) << 30)};
  return is_moderate(x) ? result : vec<double, 2>{sine_of_large(x), cosine_of_large(x)};
}

static __device__ __forceinline__ float sine(float x) { return ::sinf(x); }

static __device__ __forceinline__ vec<float, 2> sine_and_cosine(float x) {
  vec<float, 2> both;
  ::sincosf(x, &both[0], &both[1]);
  return both;
}

}  // namespace rhodes::detail
