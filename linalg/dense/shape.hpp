// Describing memory as a batch.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/linalg/batch.hpp>

#include <optional>

namespace rhodes::linalg {

/// Whether the values of a row, or of a column, lie side by side.
enum class order { row_major, column_major };

/// How matrices lie in memory. All distances are in values.
struct shape {
  index_t count = 1;
  index_t rows = 0;
  std::optional<index_t> columns{};  ///< By default the matrices are square.
  linalg::order order = order::row_major;
  /// From one row (or, if column-major, one column) to the next. By default there is no gap.
  std::optional<index_t> leading{};
  /// From one member to the next. By default there is no gap.
  std::optional<index_t> stride{};
};

}  // namespace rhodes::linalg

namespace rhodes::detail {

/// The steps of a batch of this shape in `size` values. Throws `input_error` if it does not fit.
linalg::batch<const char> steps_of(const linalg::shape& wanted, index_t size);

/// All the values from a batch's first to its last.
template <class T>
view<T> extent_of(const linalg::batch<T>& a) {
  if (a.count <= 0 || a.rows <= 0 || a.columns <= 0) return {a.data, 0, a.space};
  return {a.data,
          (a.count - 1) * a.stride + index_t{a.rows - 1} * a.row_step +
              index_t{a.columns - 1} * a.column_step + 1,
          a.space};
}

/// Column-major matrices with no gaps, in a workspace.
template <class T>
linalg::batch<T> gapless(view<T> memory, index_t count, int rows, int columns) {
  return {memory.data(), count, rows, columns, index_t{rows} * columns, 1, rows, memory.space()};
}

}  // namespace rhodes::detail

namespace rhodes::linalg {

/// The matrices in `values`: a `view`, a `state` or a `thrust::device_vector`. Throws `input_error`
/// if they do not fit in it, if they overlap, or if one spans 2^31 values or more.
template <class Container>
auto matrices(Container&& values, const shape& wanted) {
  const auto memory = view_of(values);
  const batch<const char> steps = detail::steps_of(wanted, memory.size());
  return batch<std::remove_pointer_t<decltype(memory.data())>>{
      memory.data(), steps.count,    steps.rows,        steps.columns,
      steps.stride,  steps.row_step, steps.column_step, memory.space()};
}

/// `count` vectors of `size` values, one after another, as matrices of one column.
template <class Container>
auto vectors(Container&& values, index_t count, index_t size) {
  return matrices(values,
                  {.count = count, .rows = size, .columns = 1, .order = order::column_major});
}

}  // namespace rhodes::linalg
