// What the GPU's elementary functions share. They keep their coefficients in constant memory, since
// a double literal costs two more instructions at every use.
#pragma once

namespace rhodes::detail {

/// Adding 1.5 * 2^52 rounds to an integer, which lands in the low word.
inline constexpr double rounder = 0x1.8p52;

template <int N>
__device__ __forceinline__ double polynomial(const double (&series)[N], double x) {
  double sum = series[0];
#pragma unroll
  for (int k = 1; k < N; ++k) sum = fma(sum, x, series[k]);
  return sum;
}

}  // namespace rhodes::detail
