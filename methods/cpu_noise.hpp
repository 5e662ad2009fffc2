// How the CPU draws noise in its vectors, for the library and for code that is compiled at run
// time.
#pragma once

#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/core/tuning.hpp>
#include <rhodes/methods/noise.hpp>

namespace rhodes::detail {

// A tile may start within a block.
inline constexpr int max_tile_blocks = tuning::cpu_tile / normals_per_block + 1;

inline void draw_blocks(noise_address where, index_t first_block, int blocks, int draw,
                        float* normals) {
  for (int b = 0; b < blocks; ++b) {
    const auto drawn =
        where.normals<normals_per_block>((first_block + b) * normals_per_block, draw);
    for (int k = 0; k < normals_per_block; ++k) normals[b * normals_per_block + k] = drawn[k];
  }
}

inline void draw_singly(noise_address where, const whole_numbers& numbers, index_t first, int count,
                        int draw, float* normals) {
  for (int i = 0; i < count; ++i) {
    const index_t number = numbers(first + i);
    float block[normals_per_block];
    draw_blocks(where, number / normals_per_block, 1, draw, block);
    normals[i] = block[number % normals_per_block];
  }
}

template <class T>
__attribute__((noinline)) void wiener_increments(const step_noise<T>& noise, index_t step,
                                                 int stage, index_t first, int count,
                                                 T* increments) {
  if (count == 0) return;
  const index_t number = noise.numbers(first);
  const bool is_run =
      noise.numbers.listed == nullptr && noise.numbers(first + count - 1) == number + count - 1;
  vectorised([=] {
    const int skipped = is_run ? static_cast<int>(number % normals_per_block) : 0;
    const int blocks = (skipped + count + normals_per_block - 1) / normals_per_block;
    float normals[2][max_tile_blocks * normals_per_block] = {};
    const auto draw_all = [&](const noise_address& where, int draw, float* drawn) {
      if (is_run)
        draw_blocks(where, number / normals_per_block, blocks, draw, drawn);
      else
        draw_singly(where, noise.numbers, first, count, draw, drawn);
    };
    draw_all(noise.at(step), 0, normals[0]);
    for (int k = 0; noise.draws > 1 && k < noise.bridge_terms; ++k) {
      float drawn[max_tile_blocks * normals_per_block];
      noise_address where = noise.at(step);
      where.key += noise.term(k).key_offset;
      draw_all(where, 1, drawn);
      for (int i = skipped; i < skipped + count; ++i)
        normals[1][i] = ::fmaf(noise.term(k).weight, drawn[i], normals[1][i]);
    }
    for (int i = 0; i < count; ++i)
      increments[i] = noise.increment(stage, {normals[0][skipped + i], normals[1][skipped + i]});
    for (int i = 0; i < count && (noise.of_field != nullptr || noise.of_member != nullptr); ++i)
      increments[i] *= noise.factor(first + i);
  });
}

template <class T>
__attribute__((noinline)) void lane_normals::draw(const step_noise<T>& noise) const {
  noise_address where[lanes];
  for (int l = 0; l < lanes; ++l) where[l] = noise.at(steps[l], members[l]);
  // One term without an offset gives xi.
  const auto add = [this, &where](int which, bridge_term term, float* sums) {
    for (int first = 0; first < values; first += normals_per_block) {
      float* const block = sums + index_t{first} * lanes;
      float drawn[normals_per_block * lanes];
      for (int l = 0; l < lanes; ++l) {
        const noise_address own{where[l].key + term.key_offset, where[l].step, where[l].member};
        store_fields(drawn, lanes, l, own.normals<normals_per_block>(first, which));
      }
      for (int i = 0; i < normals_per_block * lanes; ++i)
        block[i] = ::fmaf(term.weight, drawn[i], block[i]);
    }
  };
  vectorised([&] {
    for (int i = 0; i < values * lanes; ++i) xi[i] = eta[i] = 0;
    for (int k = -1; k < (noise.draws > 1 ? noise.bridge_terms : 0); ++k)
      add(k < 0 ? 0 : 1, k < 0 ? bridge_term() : noise.term(k), k < 0 ? xi : eta);
  });
}

}  // namespace rhodes::detail
