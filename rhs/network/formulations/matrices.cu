#include <rhodes/rhs/network/formulations/matrices.hpp>

#include <rhodes/methods/step_control.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>

namespace rhodes::detail {
namespace {

template <class T>
struct fill_with {
  T* values;
  T value;
  RHODES_FN void operator()(index_t i) const { values[i] = value; }
};

// A warp's worth of items shares a row.
template <class T>
struct enter_links {
  adjacency<T> rows;
  T* matrix;

  RHODES_FN void operator()(index_t i) const {
    const auto node = static_cast<int>(i / warp_lanes);
    const int end = rows.first_link(node + 1);
    for (int slot = rows.first_link(node) + i % warp_lanes; slot < end; slot += warp_lanes) {
      matrix[index_t{node} * rows.nodes + rows.sources[slot]] = rows.weight(slot, node);
    }
  }
};

template <class T>
struct mend_sum {
  const T* matrix;
  int nodes;
  int width;
  const T* messages;
  T* sums;

  RHODES_FN void operator()(index_t i) const {
    if (is_finite(sums[i])) return;
    const T* row = matrix + i / width * nodes;
    T sum = 0;
    for (index_t j = 0; j < nodes; ++j) {
      if (row[j] != 0) sum += row[j] * messages[j * width + i % width];
    }
    sums[i] = sum;
  }
};

template <class T, bool ToColumns>
struct transpose_row {
  const T* from;
  T* to;
  int width;
  index_t stride;

  RHODES_FN void operator()(index_t node) const {
    for (int k = 0; k < width; ++k) {
      const index_t in_rows = node * width + k;
      const index_t in_columns = k * stride + node;
      to[ToColumns ? in_columns : in_rows] = from[ToColumns ? in_rows : in_columns];
    }
  }
};

}  // namespace

template <real T>
void rows_to_columns(const context& ctx, const T* rows, T* columns, int nodes, int width,
                     index_t stride) {
  ctx.for_each(nodes, transpose_row<T, true>{rows, columns, width, stride});
}

template <real T>
void columns_to_rows(const context& ctx, const T* columns, T* rows, int nodes, int width,
                     index_t stride) {
  ctx.for_each(nodes, transpose_row<T, false>{columns, rows, width, stride});
}

template <real T>
buffer<T> dense_matrix(const context& ctx, const incoming_links& links, T absent) {
  const index_t nodes = links.nodes();
  buffer<T> matrix(ctx, nodes * nodes);
  const stored_links<T> listed(ctx, links, {});
  ctx.for_each(matrix.size(), fill_with<T>{matrix.data(), absent});
  ctx.for_each(nodes * warp_lanes, enter_links<T>{listed.rows, matrix.data()});
  return matrix;
}

template <real T>
void mend_dense_sums(const context& ctx, const T* matrix, int nodes, int width, const T* messages,
                     T* sums) {
  ctx.for_each(index_t{nodes} * width, mend_sum<T>{matrix, nodes, width, messages, sums});
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_INSTANTIATE(T)                                                      \
  template buffer<T> dense_matrix(const context&, const incoming_links&, T);       \
  template void mend_dense_sums(const context&, const T*, int, int, const T*, T*); \
  template void rows_to_columns(const context&, const T*, T*, int, int, index_t);  \
  template void columns_to_rows(const context&, const T*, T*, int, int, index_t)
// NOLINTEND(bugprone-macro-parentheses)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);
#undef RHODES_INSTANTIATE

}  // namespace rhodes::detail
