// Standard normal numbers from random words, by Box and Muller's transform. It is written in
// correctly rounded float operations that no compiler can contract, so every device gives the same
// bits.
#pragma once

#include <rhodes/core/random.hpp>

namespace rhodes::detail {

/// The highest power comes first.
template <class... Lower>
RHODES_INLINE float horner(float x, float sum, Lower... lower) {
  ((sum = ::fmaf(sum, x, lower)), ...);
  return sum;
}

/// sqrt(-2 log u), where u is uniform on (0, 1). It is at most 6.77.
RHODES_INLINE float normal_radius(stl::uint32_t word) {
  constexpr int root_of_half = 0x3f35'04f3;
  const float u = ::fmaf(static_cast<float>(word), 0x1.fffffep-33F, 0x1p-33F);
  // u = 2^exponent (1 + f), with 1 + f between the roots of a half and of two.
  const int shifted = __builtin_bit_cast(int, u) - root_of_half;
  const auto exponent = static_cast<float>(shifted >> 23);
  const float f = __builtin_bit_cast(float, (shifted & 0x7f'ffff) + root_of_half) - 1;
  // A Chebyshev fit of -2 log(1 + f) / f.
  const float ratio = horner(f, -0.170666263F, 0.285385162F, -0.29954803F, 0.331559867F,
                             -0.399118662F, 0.500027061F, -0.666683853F, 0.99999994F, -2.0F);
  const float square = ::fmaf(f, ratio, exponent * -1.38629436F);
#ifdef __CUDA_ARCH__
  // The correctly rounded root, without the branch for arguments that cannot come here.
  float inverse = 0;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(square));
  const float root = square * inverse;
  return ::fmaf(::fmaf(-root, root, square), 0.5F * inverse, root);
#else
  return ::sqrtf(square);
#endif
}

/// Two independent numbers, each within 3e-7 of the radius of what exact arithmetic gives.
RHODES_INLINE vec<float, 2> normal_pair(stl::uint32_t for_radius, stl::uint32_t for_angle) {
  // The angle is x quarter turns. The top bit takes the point to the other half of the circle.
  const float x = static_cast<float>(static_cast<int>(for_angle << 1 | 1)) * 0x1p-31F;
  const float square = x * x;
  const float sine = x * horner(square, 0.000151671702F, -0.00467414362F, 0.0796899199F,
                                -0.645963788F, 1.57079637F);
  const float cosine =
      horner(square, 0.000858134474F, -0.0208105147F, 0.253650665F, -1.23369825F, 0.99999994F);
  const float radius = normal_radius(for_radius);
  const float signed_radius = __builtin_bit_cast(
      float, __builtin_bit_cast(stl::uint32_t, radius) ^ (for_angle & 0x8000'0000U));
  return {signed_radius * cosine, signed_radius * sine};
}

inline constexpr int normals_per_block = 4;

/// `Count` of a block's numbers from `first` on, which is a multiple of `Count`.
template <int Count>
RHODES_INLINE vec<float, Count> normals_of(const philox_block& block, int first) {
  static_assert(normals_per_block % Count == 0);
  const bool is_late = Count < normals_per_block && first >= 2;
  const vec<float, 2> pair =
      normal_pair(is_late ? block[2] : block[0], is_late ? block[3] : block[1]);
  if constexpr (Count == 1) {
    return {first % 2 == 0 ? pair[0] : pair[1]};
  } else if constexpr (Count == 2) {
    return pair;
  } else {
    const vec<float, 2> late = normal_pair(block[2], block[3]);
    return {pair[0], pair[1], late[0], late[1]};
  }
}

}  // namespace rhodes::detail
