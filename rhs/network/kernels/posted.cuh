#pragma once

#include <rhodes/core/fields.hpp>

namespace rhodes::detail {

/// Values that one thread writes while others read them. Each is whole or blank, which is a NaN
/// whose leading word is all ones.
template <class Shown, class T>
struct posted {
  static constexpr unsigned blank_word = ~0U;

  __device__ __forceinline__ static Shown blank() {
    Shown values;
    RHODES_UNROLL
    for (int k = 0; k < width<Shown>; ++k) part(values, k) = with_leading(T(0), blank_word);
    return values;
  }

  /// A NaN that would pass for blank becomes another.
  __device__ __forceinline__ static Shown never_blank(Shown values) {
    RHODES_UNROLL
    for (int k = 0; k < width<Shown>; ++k) {
      T& each = part(values, k);
      each = with_leading(each, ::min(leading(each), blank_word - 1));
    }
    return values;
  }

  __device__ __forceinline__ static bool has_blank(Shown values) {
    bool any = false;
    RHODES_UNROLL
    for (int k = 0; k < width<Shown>; ++k) any |= leading(part(values, k)) == blank_word;
    return any;
  }

  __device__ __forceinline__ static Shown read(const T* from) {
    Shown values;
    RHODES_UNROLL
    for (int k = 0; k < width<Shown>; k += together) {
      T* const to = &part(values, k);
#define RHODES_READ(rest, ...) \
  asm volatile("ld.relaxed.gpu." rest : __VA_ARGS__ : "l"(from + k) : "memory")
      if constexpr (is_single && together == 1)
        RHODES_READ("f32 %0, [%1];", "=f"(to[0]));
      else if constexpr (is_single)
        RHODES_READ("v2.f32 {%0, %1}, [%2];", "=f"(to[0]), "=f"(to[1]));
      else if constexpr (together == 1)
        RHODES_READ("f64 %0, [%1];", "=d"(to[0]));
      else
        RHODES_READ("v2.f64 {%0, %1}, [%2];", "=d"(to[0]), "=d"(to[1]));
#undef RHODES_READ
    }
    return values;
  }

  __device__ __forceinline__ static void write(T* to, Shown values) {
    RHODES_UNROLL
    for (int k = 0; k < width<Shown>; k += together) {
      const T* const from = &part(values, k);
#define RHODES_WRITE(rest, ...) \
  asm volatile("st.relaxed.gpu.global." rest ::"l"(to + k), __VA_ARGS__ : "memory")
      if constexpr (is_single && together == 1)
        RHODES_WRITE("f32 [%0], %1;", "f"(from[0]));
      else if constexpr (is_single)
        RHODES_WRITE("v2.f32 [%0], {%1, %2};", "f"(from[0]), "f"(from[1]));
      else if constexpr (together == 1)
        RHODES_WRITE("f64 [%0], %1;", "d"(from[0]));
      else
        RHODES_WRITE("v2.f64 [%0], {%1, %2};", "d"(from[0]), "d"(from[1]));
#undef RHODES_WRITE
    }
  }

 private:
  static constexpr bool is_single = sizeof(T) == sizeof(float);
  static constexpr int together = width<Shown> % 2 == 0 ? 2 : 1;

  __device__ static unsigned leading(float x) { return __float_as_uint(x); }
  __device__ static unsigned leading(double x) { return __double2hiint(x); }
  __device__ static float with_leading(float /*x*/, unsigned word) { return __uint_as_float(word); }
  __device__ static double with_leading(double x, unsigned word) {
    return __hiloint2double(static_cast<int>(word), __double2loint(x));
  }
};

}  // namespace rhodes::detail
