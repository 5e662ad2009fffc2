// Noise as a part of the derivative. Each stage of a step adds g (a xi + b eta) to f, where g is
// the equations' amplitude, xi and eta are the step's two normal numbers for that value, and a and
// b are the stage's weights. With the Wiener increment over dt as every stage's share, Euler's
// method becomes Euler-Maruyama and Heun's the Stratonovich one.
#pragma once

#include <rhodes/core/fields.hpp>
#include <rhodes/core/math/normals.hpp>
#include <rhodes/core/ranks/whole_numbers.hpp>
#include <rhodes/core/tuning.hpp>

namespace rhodes::detail {

inline constexpr int max_noisy_stages = 2;

/// The normal numbers of one step of one member. Values that are numbered 4k to 4k + 3 share a
/// block of Philox.
struct noise_address {
  stl::uint64_t key = 0;
  index_t step = 0;
  index_t member = 0;

  /// The counter has room for 2^40 values, 2^40 members and 2^49 steps. `draw` is 0 for xi and 1
  /// for eta.
  template <int Count>
  [[nodiscard]] RHODES_INLINE vec<float, Count> normals(index_t first, int draw) const {
    using word = stl::uint32_t;
    const index_t group = first >> 2;
    const word high = static_cast<word>(group >> 32) | static_cast<word>(member >> 32) << 6 |
                      static_cast<word>(draw) << 14 | static_cast<word>(step >> 32) << 15;
    return normals_of<Count>(
        philox({static_cast<word>(group), static_cast<word>(step), static_cast<word>(member), high},
               key),
        static_cast<int>(first & 3));
  }
};

/// Within a step, eta is a weighted sum of normal numbers, each under a key of its own.
struct bridge_term {
  stl::uint64_t key_offset = 0;
  float weight = 1;
  int filler = 0;
};

/// The noise of a run of steps, for a batch of members.
template <class T>
struct step_noise {
  /// How many of xi and eta have a weight: 0 if there is no noise.
  int draws = 0;
  noise_address first{};  ///< Of the grid's step 0 and the batch's member 0.
  T weights[max_noisy_stages][2] = {};
  /// For a part of a step, in the context's memory. Without them, eta is one number.
  const bridge_term* bridge = nullptr;
  int bridge_terms = 1;
  /// Further factors, in the context's memory. Either may be null.
  const T* of_field = nullptr;
  const T* of_member = nullptr;
  /// For members that each have a seed: their keys, in place of `first`'s key and member.
  const stl::uint64_t* keys = nullptr;
  /// As in the model's layout.
  index_t sites = 0;
  index_t site_values = 0;
  index_t links = 0;
  /// Of a split model's values. Only fused stages read it, since no other kernel runs split.
  whole_numbers numbers{};

  [[nodiscard]] RHODES_INLINE noise_address at(index_t step, index_t member = 0) const {
    if (keys != nullptr) return {keys[member], first.step + step, 0};
    return {first.key, first.step + step, first.member + member};
  }

  /// That of the members from this one on.
  [[nodiscard]] RHODES_FN step_noise from(index_t member) const {
    step_noise later = *this;
    later.first.member += member;
    if (of_member != nullptr) later.of_member += member;
    if (keys != nullptr) later.keys += member;
    return later;
  }

  [[nodiscard]] RHODES_INLINE T factor(index_t value, index_t member = 0) const {
    const T own = of_member != nullptr ? of_member[member] : 1;
    if (of_field == nullptr) return own;
    const index_t past_sites = value - site_values;
    return own *
           of_field[past_sites < 0 ? value / sites : site_values / sites + past_sites / links];
  }

  /// What a stage adds to a value's derivative, but for the factor and the amplitude.
  [[nodiscard]] RHODES_INLINE T increment(int stage, const vec<float, 2>& drawn) const {
    return weights[stage][0] * drawn[0] + weights[stage][1] * drawn[1];
  }

  [[nodiscard]] RHODES_INLINE bridge_term term(int k) const {
    return bridge != nullptr ? bridge[k] : bridge_term();
  }

  template <int Count>
  [[nodiscard]] RHODES_INLINE vec<float, Count> etas(noise_address where,
                                                     index_t first_value) const {
    vec<float, Count> sum{};
    const stl::uint64_t key = where.key;
    RHODES_ROLLED
    for (int k = 0; k < bridge_terms; ++k) {
      where.key = key + term(k).key_offset;
      const auto drawn = where.normals<Count>(first_value, 1);
      RHODES_UNROLL
      for (int i = 0; i < Count; ++i) sum[i] = ::fmaf(term(k).weight, drawn[i], sum[i]);
    }
    return sum;
  }

  [[nodiscard]] RHODES_INLINE vec<float, 2> draw(const noise_address& where, index_t value) const {
    return {where.normals<1>(value, 0)[0], draws > 1 ? etas<1>(where, value)[0] : 0};
  }
};

/// One value's Wiener increment with its factor. As a call it costs kernels without noise next to
/// nothing.
template <class T>
RHODES_OUT_OF_LINE T wiener_increment(const step_noise<T>& noise, index_t step, int stage,
                                      index_t value, index_t member) {
  // With the factor first it holds ten more registers, and so does every kernel that calls it.
  const index_t number = noise.numbers(value);
  const T increment = noise.increment(stage, noise.draw(noise.at(step, member), number));
  return noise.factor(value, member) * increment;
}

/// The same for `count` consecutive values, at most `tuning::cpu_tile`, in the CPU's vectors.
template <class T>
void wiener_increments(const step_noise<T>& noise, index_t step, int stage, index_t first,
                       int count, T* increments);

/// xi and eta of a system's values, for a step and a member in each of the CPU's lanes.
struct lane_normals {
  static constexpr int lanes = tuning::cpu_lanes;

  index_t steps[lanes];
  index_t members[lanes];
  int values;
  /// Each has `lanes` numbers for each value, and room for whole blocks.
  float* xi;
  float* eta;

  template <class T>
  void draw(const step_noise<T>& noise) const;
};

/// The noise of the `Value` that one thread holds through many steps. Its parts lie `stride` apart
/// in a state; a `Stride` of 1 says that they are the whole of it.
template <class Value, class T, int Stride = 0>
class held_noise {
 public:
  RHODES_INLINE held_noise(const step_noise<T>& noise, index_t member, int first, int stride)
      : noise_(noise), member_(member), first_(first), stride_(stride) {
    RHODES_UNROLL
    for (int k = 0; k < count; ++k) part(factors_, k) = noise.factor(first + k * stride, member);
  }

  RHODES_INLINE void draw(index_t step) {
    const noise_address where = noise_.at(step, member_);
    if constexpr (Stride == 1) {
      draw_whole<0>(where);
      if (noise_.draws > 1) draw_whole<1>(where);
    } else {
      RHODES_UNROLL
      for (int k = 0; k < count; ++k) drawn_[k] = noise_.draw(where, first_ + k * stride_);
    }
  }

  [[nodiscard]] RHODES_INLINE Value added_to(Value dxdt, Value amplitude, int stage) {
    RHODES_UNROLL
    for (int k = 0; k < count; ++k)
      part(dxdt, k) +=
          part(amplitude, k) * (part(factors_, k) * noise_.increment(stage, drawn_[k]));
    return dxdt;
  }

 private:
  static constexpr int count = width<Value>;

  template <int Draw>
  RHODES_INLINE void draw_whole(const noise_address& where) {
    RHODES_UNROLL
    for (int first = 0; first < count; first += normals_per_block) {
      const auto block = Draw == 0 ? where.normals<normals_per_block>(first, 0)
                                   : noise_.template etas<normals_per_block>(where, first);
      RHODES_UNROLL
      for (int k = 0; k < normals_per_block; ++k) {
        if (first + k < count) drawn_[first + k][Draw] = block[k];
      }
    }
  }

  const step_noise<T>& noise_;
  index_t member_;
  int first_;
  int stride_;
  Value factors_;
  vec<float, 2> drawn_[count] = {};
};

}  // namespace rhodes::detail
