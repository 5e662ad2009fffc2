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

}  // namespace rhodes::detail
