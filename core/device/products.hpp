// Matrix products by NVIDIA's libraries. Each is loaded at its first use, so that a program which
// never asks for one starts quickly, and starts where the library is absent.
#pragma once

#include <rhodes/core/context.hpp>

#include <functional>

namespace rhodes::detail {

/// Queues out = A in, for n by width matrices that are stored row after row and aligned to 16
/// bytes. It gives the same bits every time, and may be recorded into a graph. A must outlive it.
template <class T>
using matrix_product = std::function<void(const T* in, T* out)>;

/// Compressed rows, with no column twice in a row.
template <class T>
struct sparse_matrix {
  int size;
  int entries;
  const int* offsets;
  const int* columns;
  const T* values;
};

/// For a width of 1. cuSPARSE's product with more columns, even by CSR_ALG3, changes its bits from
/// call to call, and is slower than a column at a time. Both throw `device_error` if their library
/// cannot be loaded.
template <real T>
matrix_product<T> cusparse_product(const context& ctx, const sparse_matrix<T>& a);
template <real T>
matrix_product<T> cublas_product(const context& ctx, const T* rows, int size, int width);

}  // namespace rhodes::detail
