// Tiles of 8 by 8 in a warp's registers, and their products on the tensor cores of sm_90. Four
// lanes share a row, and each has two neighbouring entries of it.
//
// That is the layout of the instruction's result. Its operands want other columns in a lane, but a
// sum may take its terms in any order, so results serve as operands with no shuffle.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/core/vec.hpp>
#include <rhodes/linalg/dense/tuning.hpp>

namespace rhodes::detail {

template <class T>
using tile_share = vec<T, 2>;

/// top -= a_top b', and bottom -= a_bottom b'.
static __device__ __forceinline__ void subtract_products(tile_share<double>& top,
                                                         tile_share<double>& bottom,
                                                         tile_share<double> a_top,
                                                         tile_share<double> a_bottom,
                                                         tile_share<double> b) {
#pragma unroll
  for (int e = 0; e < 2; ++e) {
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : "+d"(top[0]), "+d"(top[1]), "+d"(bottom[0]), "+d"(bottom[1])
        : "d"(a_top[e]), "d"(a_bottom[e]), "d"(-b[e]));
  }
}

/// c -= a b'
static __device__ __forceinline__ void subtract_product(tile_share<double>& c, tile_share<double> a,
                                                        tile_share<double> b) {
#pragma unroll
  for (int e = 0; e < 2; ++e) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c[0]), "+d"(c[1])
        : "d"(a[e]), "d"(-b[e]));
  }
}

/// The tensor cores read 11 bits of a float. Two such parts hold it to about its own rounding.
struct split_share {
  __device__ __forceinline__ split_share(tile_share<float> whole) {
#pragma unroll
    for (int e = 0; e < 2; ++e) {
      high[e] = (__float_as_uint(whole[e]) + 0x1000U) & ~0x1fffU;
      low[e] = __float_as_uint(whole[e] - __uint_as_float(high[e]));
    }
  }

  unsigned high[2];
  unsigned low[2];
};

/// The tensor cores round towards zero, so the long sum is kept outside them.
static __device__ __forceinline__ void subtract_products(tile_share<float>& top,
                                                         tile_share<float>& bottom,
                                                         split_share a_top, split_share a_bottom,
                                                         split_share b) {
  float sum[4] = {};
  const auto add = [&sum](const unsigned* upper, const unsigned* lower, const unsigned* right) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(upper[0]), "r"(lower[0]), "r"(upper[1]), "r"(lower[1]), "r"(right[0]), "r"(right[1]));
  };
  add(a_top.low, a_bottom.low, b.high);
  add(a_top.high, a_bottom.high, b.low);
  add(a_top.high, a_bottom.high, b.high);
  top += {-sum[0], -sum[1]};
  bottom += {-sum[2], -sum[3]};
}

static __device__ __forceinline__ void subtract_product(tile_share<float>& c, split_share a,
                                                        split_share b) {
  tile_share<float> unused{};
  subtract_products(c, unused, a, tile_share<float>{}, b);
}

}  // namespace rhodes::detail
