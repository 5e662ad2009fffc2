#pragma once

#include <rhodes/core/view.hpp>

namespace rhodes::linalg {

/// Matrices of one shape, evenly spaced in memory that it does not own. It is cheap to copy into a
/// kernel. `matrices` and `vectors` make one, and check it.
template <class T>
struct batch {
  T* data = nullptr;
  index_t count = 0;
  int rows = 0;
  int columns = 0;
  index_t stride = 0;  ///< From one member to the next.
  int row_step = 0;    ///< From one row to the next. This or `column_step` is 1.
  int column_step = 0;
  memory_space space = memory_space::unknown;

  template <class U>
    requires detail::stl::is_same_v<U, const T>
  RHODES_FN operator batch<U>() const {
    return {data, count, rows, columns, stride, row_step, column_step, space};
  }

  /// Unchecked, as are the rest.
  RHODES_FN T& operator()(index_t member, int row, int column = 0) const {
    return data[member * stride + (row * row_step + column * column_step)];
  }

  [[nodiscard]] RHODES_FN batch transposed() const {
    return {data, count, columns, rows, stride, column_step, row_step, space};
  }

  [[nodiscard]] RHODES_FN batch members(index_t first, index_t how_many) const {
    return {data + first * stride, how_many, rows, columns, stride, row_step, column_step, space};
  }

  /// The same part of every member.
  [[nodiscard]] RHODES_FN batch block(int row, int column, int height, int width) const {
    return {&(*this)(0, row, column), count, height, width, stride, row_step, column_step, space};
  }

  [[nodiscard]] RHODES_FN bool is_column_major() const {
    return row_step == 1 && (column_step >= rows || columns == 1);
  }
};

/// What became of one member. It is an `int`, and 0 is success.
enum class status : int {
  ok,
  not_finite,  ///< An input holds NaN or infinity, or a result does.
  indefinite,  ///< Not positive definite, to working precision.
  singular,    ///< To working precision.
};

}  // namespace rhodes::linalg
