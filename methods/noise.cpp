#include <rhodes/methods/noise.hpp>

#include <rhodes/core/tuning.hpp>
#include <rhodes/core/vectorise.hpp>

namespace rhodes::detail {
namespace {

// A tile may start within a block.
constexpr int most_blocks = tuning::cpu_tile / normals_per_block + 1;

void draw_blocks(noise_address where, index_t first_block, int blocks, int draw, float* normals) {
  for (int b = 0; b < blocks; ++b) {
    const auto drawn =
        where.normals<normals_per_block>((first_block + b) * normals_per_block, draw);
    for (int k = 0; k < normals_per_block; ++k) normals[b * normals_per_block + k] = drawn[k];
  }
}

}  // namespace

template <class T>
void tile_of_kicks(const step_noise<T>& noise, index_t step, int stage, index_t first, int count,
                   T* kicks) {
  vectorised([=] {
    const auto skipped = static_cast<int>(first % normals_per_block);
    const int blocks = (skipped + count + normals_per_block - 1) / normals_per_block;
    float normals[2][most_blocks * normals_per_block] = {};
    for (int draw = 0; draw < noise.draws; ++draw)
      draw_blocks(noise.at(step), first / normals_per_block, blocks, draw, normals[draw]);
    for (int i = 0; i < count; ++i)
      kicks[i] = noise.kick(stage, {normals[0][skipped + i], normals[1][skipped + i]});
    for (int i = 0; i < count && noise.of_field != nullptr; ++i)
      kicks[i] *= noise.factor(first + i);
  });
}

template void tile_of_kicks(const step_noise<float>&, index_t, int, index_t, int, float*);
template void tile_of_kicks(const step_noise<double>&, index_t, int, index_t, int, double*);

}  // namespace rhodes::detail
