// What differs between g++, nvcc and NVRTC. Kernel headers reach the standard library only through
// this file, by the names in `rhodes::detail::stl`.
#pragma once

#ifdef __CUDACC_RTC__
#include <rhodes/core/jit/nvrtc_traits.hpp>
#else
#include <cstdint>
#include <type_traits>
#include <utility>
#endif

#ifdef __CUDACC__
#define RHODES_ON_BOTH __host__ __device__
#define RHODES_COMPILER compiled_by_nvcc
#else
#define RHODES_ON_BOTH
#define RHODES_COMPILER compiled_for_cpu
#endif

/// Follows the parameters of a lambda that must be inlined.
#ifdef __CUDA_ARCH__
// A call that stayed a call would move the cells that it reads from registers to memory. nvcc
// ignores the attribute on a function that is not `inline`, and need not say so.
#pragma nv_diag_suppress 2473
#define RHODES_INLINED __attribute__((always_inline))
#else
// The CPU's loops are flattened. g++ fails to flatten what an `always_inline` function calls.
#define RHODES_INLINED
#endif

/// Marks a function or lambda that runs on the CPU and on the GPU.
#define RHODES_FN RHODES_ON_BOTH RHODES_INLINED
#define RHODES_INLINE RHODES_FN inline
#define RHODES_OUT_OF_LINE RHODES_ON_BOTH __attribute__((noinline))

/// Stands before a template for both devices, which the host may give functions of its own.
#ifdef __CUDACC__
#define RHODES_ANY_CALLER _Pragma("nv_exec_check_disable")
#else
#define RHODES_ANY_CALLER
#endif

#ifdef __CUDA_ARCH__
#define RHODES_UNROLL _Pragma("unroll")
#define RHODES_ROLLED _Pragma("unroll 1")
#else
#define RHODES_UNROLL
#define RHODES_ROLLED
#endif

/// For a loop over a site's values. g++ unrolls only 16 by itself, and a loop around one that is
/// left does not vectorise.
#ifdef __CUDA_ARCH__
#define RHODES_UNROLL_FIELDS RHODES_UNROLL
#else
#define RHODES_UNROLL_FIELDS _Pragma("GCC unroll 256")
#endif

#ifdef __CUDACC__
// nvcc hands GCC's pragmas on, and need not say that it does not know them.
#pragma nv_diag_suppress 1675
#endif

namespace rhodes {
namespace detail {
#ifndef __CUDACC_RTC__
namespace stl = ::std;
#endif

// NVRTC has no built-in names for these.
inline constexpr double infinity = __builtin_bit_cast(double, 0x7ff0'0000'0000'0000);
inline constexpr double no_number = __builtin_bit_cast(double, 0x7ff8'0000'0000'0000);

// Templates whose body depends on the compiler take this type as an argument, so that the linker
// cannot swap an instance that has GPU code for one that has none.
inline namespace RHODES_COMPILER {
struct this_compiler {};
}  // namespace RHODES_COMPILER
}  // namespace detail

/// The type of sizes, indices and step counts.
using index_t = detail::stl::int64_t;

/// The two precisions that Rhodes integrates in.
template <class T>
concept real = detail::stl::is_same_v<T, float> || detail::stl::is_same_v<T, double>;
}  // namespace rhodes
