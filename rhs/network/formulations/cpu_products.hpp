// The sums of one member's messages, or of several, on the CPU. Each member has an n by `width`
// matrix of each, row after row.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>

namespace rhodes::detail {

/// Two of the widest vectors.
template <real T>
inline constexpr int cpu_panel_rows = 128 / sizeof(T);

template <real T>
struct cpu_products {
  static void sparse(const context& ctx, const adjacency<T>& rows, int width, const T* messages,
                     T* sums);
  static void complete(const context& ctx, const adjacency<T>& rows, int width, const T* messages,
                       T* sums);
  /// A member's sums do not depend on the others, nor on their number.
  static void dense(const context& ctx, const panelled_matrix<T>& matrix, int width,
                    index_t members, const T* messages, T* sums);
};

}  // namespace rhodes::detail
