// Matrix products by NVIDIA's libraries. Each is loaded at its first use, so that a program which
// never asks for one starts quickly, and starts where the library is absent.
#pragma once

#include <rhodes/core/context.hpp>

#include <functional>

namespace rhodes::detail {

/// Queues out = A in, for columns that are aligned to 16 bytes. It gives the same bits every time,
/// and after its first call may be recorded into a graph. A must outlive it.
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

/// For one column. cuSPARSE's product with more columns, even by CSR_ALG3, changes its bits from
/// call to call, and is slower than a column at a time. It throws `device_error` if the library
/// cannot be loaded.
template <real T>
matrix_product<T> cusparse_product(const context& ctx, const sparse_matrix<T>& a);

/// For so many columns, which start `stride` apart. Its calls throw likewise.
template <real T>
matrix_product<T> cublas_product(const context& ctx, const T* rows, int size, int columns,
                                 index_t stride);

}  // namespace rhodes::detail
