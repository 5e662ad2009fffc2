#include <rhodes/linalg/dense/shape.hpp>

#include <algorithm>
#include <limits>

namespace rhodes::detail {

linalg::batch<const char> steps_of(const linalg::shape& wanted, index_t size) {
  const index_t columns = wanted.columns.value_or(wanted.rows);
  require(wanted.count >= 0, "a batch cannot have the negative count ", wanted.count);
  require(wanted.rows > 0 && columns > 0, "a matrix needs a row and a column, and these are ",
          wanted.rows, " by ", columns);
  const bool by_columns = wanted.order == linalg::order::column_major;
  const index_t length = by_columns ? wanted.rows : columns;
  const index_t lines = by_columns ? columns : wanted.rows;
  const index_t leading = wanted.leading.value_or(length);
  require(leading >= length, "the leading dimension ", leading, " is shorter than a ",
          by_columns ? "column" : "row", ", which has ", length, " values");
  require(leading <= std::numeric_limits<int>::max() / lines, "a matrix of ", lines,
          " lines that are ", leading, " apart spans 2^31 values or more, which is the limit");
  const index_t span = (lines - 1) * leading + length;
  const index_t stride = wanted.stride.value_or(lines * leading);
  require(stride >= span || wanted.count <= 1, "the stride ", stride,
          " is shorter than a member, which spans ", span,
          " values. To share one matrix among all members, give a batch of one");
  require(wanted.count == 0 ||
              (span <= size && wanted.count - 1 <= (size - span) / std::max(stride, span)),
          wanted.count, " matrices of ", wanted.rows, " by ", columns, ", ", stride,
          " apart, do not fit in ", size, " values");
  const auto gap = static_cast<int>(leading);
  return {.count = wanted.count,
          .rows = static_cast<int>(wanted.rows),
          .columns = static_cast<int>(columns),
          .stride = stride,
          .row_step = by_columns ? 1 : gap,
          .column_step = by_columns ? gap : 1};
}

}  // namespace rhodes::detail
