// Counter-based random numbers: each is a function of its address, so any thread of any device
// can draw it, in any order.
#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/core/vec.hpp>

namespace rhodes {
namespace detail {

using philox_block = vec<stl::uint32_t, 4>;

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11).
RHODES_INLINE philox_block philox(philox_block counter, stl::uint64_t key) {
  using word = stl::uint32_t;
  auto low_key = static_cast<word>(key);
  auto high_key = static_cast<word>(key >> 32);
#ifdef __CUDA_ARCH__
#pragma unroll
#else
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; ++round) {
    const stl::uint64_t a = stl::uint64_t{0xD2511F53} * counter[0];
    const stl::uint64_t b = stl::uint64_t{0xCD9E8D57} * counter[2];
    counter = {static_cast<word>(b >> 32) ^ counter[1] ^ low_key, static_cast<word>(b),
               static_cast<word>(a >> 32) ^ counter[3] ^ high_key, static_cast<word>(a)};
    low_key += 0x9E3779B9;
    high_key += 0xBB67AE85;
  }
  return counter;
}

}  // namespace detail

/// An endless, numbered sequence of random values. Different seeds or streams are independent.
struct random_sequence {
  using bits = detail::stl::uint64_t;

  bits seed = 0;
  bits stream = 0;

  /// Value `i`, uniform on [0, 1).
  [[nodiscard]] RHODES_FN double uniform(index_t i) const { return pair(i)[0]; }

  /// Value `i`, standard normal (Box and Muller).
  [[nodiscard]] RHODES_FN double normal(index_t i) const {
    const vec<double, 2> u = pair(i);
    return sqrt(-2 * log(1 - u[0])) * cos(6.283185307179586 * u[1]);
  }

 private:
  [[nodiscard]] RHODES_FN vec<double, 2> pair(index_t i) const {
    using word = detail::stl::uint32_t;
    const detail::philox_block drawn =
        detail::philox({static_cast<word>(i), static_cast<word>(i >> 32), static_cast<word>(stream),
                        static_cast<word>(stream >> 32)},
                       seed);
    return {fraction(drawn[0], drawn[1]), fraction(drawn[2], drawn[3])};
  }

  RHODES_FN static double fraction(bits high, bits low) {
    return static_cast<double>((high << 32 | low) >> 11) * 0x1p-53;
  }
};

}  // namespace rhodes
