// The dense routines of cuBLAS and cuSOLVER, on column-major matrices. Each library is loaded at
// its first use, and has a handle of Rhodes's own. All work is queued on the context's stream.
#pragma once

#include <rhodes/core/context.hpp>

namespace rhodes::detail {

/// Matrices of one shape. The batched routines read `each`, and the others `first` and `stride`.
template <class T>
struct vendor_matrices {
  T* first = nullptr;
  int leading = 0;
  index_t stride = 0;
  T** each = nullptr;  ///< In the GPU's memory. If it is null, members are done one at a time.
};

/// op(A) X = B, or X op(A) = B, in place in B.
struct triangular_system {
  bool on_right = false;
  bool upper = false;
  bool transposed = false;
  bool unit = false;
  int rows = 0;  ///< Of B.
  int columns = 0;
};

/// out = op(A) op(B), or out minus that.
struct product_form {
  int rows = 0;  ///< Of out.
  int columns = 0;
  int inner = 0;
  bool transposed_a = false;
  bool transposed_b = false;
  bool subtracts = false;
};

template <real T>
struct blas_routines {
  /// `swaps` gets LAPACK's interchanges, from 1.
  static void lu(const context& ctx, int count, int n, vendor_matrices<T> a, int* swaps, int* info);
  static void solve(const context& ctx, int count, triangular_system system,
                    vendor_matrices<const T> a, vendor_matrices<T> b);
  static void multiply(const context& ctx, int count, product_form form, vendor_matrices<const T> a,
                       vendor_matrices<const T> b, vendor_matrices<T> out);
};

/// These take one member at a time.
template <real T>
struct solver_routines {
  /// It may overwrite the other triangle.
  static void cholesky(const context& ctx, int count, int n, bool upper, vendor_matrices<T> a,
                       int* info);
  static void lu(const context& ctx, int count, int n, vendor_matrices<T> a, int* swaps, int* info);
};

}  // namespace rhodes::detail
