// What the jobs on the CPU share. Only linalg's own sources include this.
#pragma once

#include <rhodes/linalg/dense/engines.hpp>
#include <rhodes/linalg/dense/tuning.hpp>

// Members are spread over the context's threads, and the bits must not depend on their number.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include <algorithm>

namespace rhodes::detail {

template <class T>
using dense_matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

/// A member, whichever way it lies.
template <class T>
auto mapped(const batch<T>& a, index_t member) {
  using plain = dense_matrix<std::remove_const_t<T>>;
  using steps = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const plain, plain>, 0, steps>(
      &a(member, 0), a.rows, a.columns, steps(a.column_step, a.row_step));
}

/// A column-major member, which Eigen's fast loops take without a copy.
template <class T>
auto by_columns(const batch<T>& a, index_t member) {
  using plain = dense_matrix<std::remove_const_t<T>>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const plain, plain>, 0,
                    Eigen::OuterStride<>>(&a(member, 0), a.rows, a.columns,
                                          Eigen::OuterStride<>(std::max(a.column_step, a.rows)));
}

/// Calls `body(first, last)` on the context's threads, for items that take `operations` each.
template <class Body>
void for_each_share(const context& ctx, index_t count, double operations, const Body& body) {
  const auto grain = static_cast<index_t>(tuning::cpu_matrix_grain / (operations + 100)) + 1;
  share_ranges(ctx, count, grain, body);
}

}  // namespace rhodes::detail
