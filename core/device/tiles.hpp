// Elementwise work that comes as `work.run<Width>(first, count)`: a GPU thread takes one element,
// and a CPU thread a tile.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/core/math.hpp>

namespace rhodes::detail {

template <class Work>
struct one_element {
  Work work;
  RHODES_FN void operator()(index_t i) const { work.template run<1>(i, 1); }
};

template <class Work>
void for_each_tile(const context& ctx, index_t size, const Work& work) {
  if (ctx.on_gpu()) return ctx.for_each(size, one_element<Work>{work});
  for_each_range(ctx, size, tuning::cpu_grain, [&work](index_t first, index_t last) {
    for (index_t i = first; i < last; i += tuning::cpu_tile) {
      work.template run<tuning::cpu_tile>(i, static_cast<int>(min(last - i, tuning::cpu_tile)));
    }
  });
}

template <class Work>
struct one_row_element {
  Work work;
  index_t size;

  RHODES_FN void operator()(index_t i) const {
    const index_t row = i < size ? 0 : i / size;
    work.template run<1>(row, i - row * size, 1);
  }
};

/// The same as `work.run<Width>(row, first, count)`, for so many rows of `size` elements.
template <class Work>
void for_each_row_tile(const context& ctx, index_t rows, index_t size, const Work& work) {
  if (ctx.on_gpu()) return ctx.for_each(rows * size, one_row_element<Work>{work, size});
  for_each_range(ctx, rows * size, tuning::cpu_grain, [&work, size](index_t first, index_t last) {
    for (index_t row = first / size, i = first; i < last; row += i == (row + 1) * size ? 1 : 0) {
      const auto count = static_cast<int>(min(min(last, (row + 1) * size) - i, tuning::cpu_tile));
      work.template run<tuning::cpu_tile>(row, i - row * size, count);
      i += count;
    }
  });
}

template <class Body>
struct row_elements {
  Body body;

  template <int Width>
  RHODES_INLINE void run(index_t row, index_t first, int count) const {
    const Body own = body;  // No store can change a copy.
#if !defined(__CUDA_ARCH__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (int i = 0; i < count; ++i) own(row, first + i);
  }
};

/// Calls `body(row, place)`. The CPU then divides no index, and can take a row in vectors.
template <class Body>
void for_each_in_rows(const context& ctx, index_t rows, index_t size, const Body& body) {
  if (size > 0) for_each_row_tile(ctx, rows, size, row_elements<Body>{body});
}

}  // namespace rhodes::detail
