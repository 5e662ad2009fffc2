#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/linalg/batch.hpp>

namespace rhodes::detail {

template <class T>
struct diagonal_of {
  linalg::batch<T> out;
  T value;

  RHODES_FN void operator()(index_t item) const {
    const index_t line = item / out.rows;
    const auto i = static_cast<int>(item - line * out.rows);
    const auto j = static_cast<int>(line % out.columns);
    out(line / out.columns, i, j) = i == j ? value : 0;
  }
};

/// Sets every member to `value` times the identity, or as much of it as the member holds.
template <class T>
void set_identity(const context& ctx, const linalg::batch<T>& out, T value = 1) {
  ctx.for_each(out.count * out.rows * out.columns, diagonal_of<T>{out, value});
}

}  // namespace rhodes::detail
