// The sums of a Runge-Kutta stage, as data that any kernel can apply to the derivative it has
// computed.
#pragma once

#include <rhodes/core/device/streaming.hpp>
#include <rhodes/methods/guard.hpp>
#include <rhodes/methods/member_axis.hpp>
#include <rhodes/methods/noise_and_past.hpp>
#include <rhodes/methods/tableau.hpp>
#include <rhodes/methods/time.hpp>

#ifdef RHODES_JIT_VECTOR_WIDTH
#include <rhodes/methods/cpu_noise.hpp>
#endif

namespace rhodes::detail {

inline constexpr int max_terms = max_stages + 1;

/// out = base + (dxdt_weight * f + sum_j weights[j] * vectors[j]). The small terms are
/// added up first, so that only one rounding is at the size of `base`. `out` may be any of the
/// inputs.
template <class T>
struct combination {
  T* out = nullptr;         ///< Null if nothing is wanted.
  const T* base = nullptr;  ///< Null for zero.
  /// For steps that vary: each member's dt multiplies all but `base`.
  step_clocks steps{};
  T dxdt_weight = 0;
  int terms = 0;
  const T* vectors[max_terms] = {};
  T weights[max_terms] = {};

  RHODES_FN void add(double weight, const T* vector) {
    vectors[terms] = vector;
    weights[terms++] = static_cast<T>(weight);
  }

  /// The same for the values from `offset` on.
  [[nodiscard]] RHODES_FN combination shifted(index_t offset) const {
    combination part = *this;
    if (out != nullptr) part.out += offset;
    if (base != nullptr) part.base += offset;
    for (int j = 0; j < terms; ++j) part.vectors[j] += offset;
    return part;
  }

  /// All that `count` <= Width elements, `stride` apart, need but their derivatives.
  template <int Width>
  struct operands {
    T sum[Width];
    T base[Width];
  };

  template <int Width, bool MayHaveBase = true>
  RHODES_INLINE void load(index_t first, int count, operands<Width>& loaded,
                          index_t stride = 1) const {
    const bool has_base = MayHaveBase && base != nullptr;
    for (int i = 0; i < count; ++i)
      loaded.base[i] = has_base ? load_once(base + first + i * stride) : 0;
    for (int i = 0; i < count; ++i) loaded.sum[i] = 0;
    for (int j = 0; j < terms; ++j) {
      for (int i = 0; i < count; ++i)
        loaded.sum[i] += weights[j] * load_once(vectors[j] + first + i * stride);
    }
  }

  /// Element i of the result. `dxdt` holds just the loaded elements, or is null.
  template <int Width>
  RHODES_INLINE T value(const operands<Width>& loaded, const T* dxdt, int i, T dt = 1) const {
    const T change = dxdt != nullptr ? loaded.sum[i] + dxdt_weight * dxdt[i] : loaded.sum[i];
    return loaded.base[i] + dt * change;
  }

  template <int Width, bool NeededSoon = true>
  RHODES_INLINE void store(index_t first, int count, const operands<Width>& loaded, const T* dxdt,
                           index_t stride = 1, index_t member = 0) const {
    if (out == nullptr) return;
    const T dt = steps.first != nullptr ? static_cast<T>(steps[member].grid.dt) : 1;
    for (int i = 0; i < count; ++i) {
      if constexpr (NeededSoon)
        out[first + i * stride] = value(loaded, dxdt, i, dt);
      else
        store_once(out + first + i * stride, value(loaded, dxdt, i, dt));
    }
  }

  template <int Width>
  RHODES_INLINE void apply(index_t first, int count, const T* dxdt) const {
    operands<Width> loaded;
    load(first, count, loaded);
    store(first, count, loaded, dxdt);
  }
};

template <class T>
struct stage;

/// As `finish_guarded`, for any number of consecutive values of a batch of one.
template <class T>
void finish_on_cpu(const stage<T>& work, index_t first, index_t count, const T* f);

/// One evaluation of f for each member of a batch, and all that is done with it. No output overlaps
/// `input`. In its functions, `first` counts within a member's state.
template <class T>
struct stage {
  const T* input = nullptr;
  stage_time time{};
  combination<T> next{};   ///< The next stage's input, or the step's result.
  combination<T> extra{};  ///< A running sum, or the error estimate. It has no base.
  T* dxdt = nullptr;       ///< Where f itself is kept, if it is. Written last.
  step_guard guard{};      ///< It has a state only for a model that `obeys_guard`.
  int number = 0;          ///< Within the step, which is the guard's.
  noise_and_past<T> forced{};
  member_axis members{};

  [[nodiscard]] RHODES_INLINE const T* input_of(index_t member) const {
    return input + member * members.size;
  }

  /// As a batch of one, for the CPU.
  [[nodiscard]] RHODES_FN stage of_member(index_t member) const {
    const index_t offset = member * members.size;
    stage one{input + offset,
              time.of(member),
              next.shifted(offset),
              extra.shifted(offset),
              dxdt != nullptr ? dxdt + offset : nullptr,
              guard,
              number,
              {forced.noise.from(member), forced.past.from(member)},
              members.only(member)};
    if (next.steps.first != nullptr) one.next.steps = {&next.steps[member]};
    if (extra.steps.first != nullptr) one.extra.steps = {&extra.steps[member]};
    return one;
  }

  /// Adds the stage's noise to the derivative of a site, whose values lie `stride` apart.
  template <class Value>
  RHODES_INLINE void add_noise(index_t first, index_t stride, Value amplitude, Value& f,
                               index_t member = launch_member()) const {
    RHODES_UNROLL
    for (int k = 0; k < width<Value>; ++k)
      part(f, k) += part(amplitude, k) * wiener_increment(forced.noise, guard.step(), number,
                                                          first + k * stride, member);
  }

  /// The same for consecutive values. `amplitude` is null for ones.
  template <int Width>
  RHODES_INLINE void add_noise_to_tile(index_t first, int count, const T* amplitude, T* f) const {
    T increments[Width];
#ifdef __CUDA_ARCH__
    for (int i = 0; i < count; ++i)
      increments[i] = wiener_increment(forced.noise, guard.step(), number, first + i, 0);
#else
    wiener_increments(forced.noise, guard.step(), number, first, count, increments);
#endif
    for (int i = 0; i < count; ++i)
      f[i] += amplitude != nullptr ? amplitude[i] * increments[i] : increments[i];
  }

  template <int Width>
  struct operands {
    typename combination<T>::template operands<Width> next;
    typename combination<T>::template operands<Width> extra;
  };

  /// A kernel that calls this before it computes f waits for memory once, not at each operand.
  template <int Width>
  RHODES_INLINE void load(index_t first, int count, operands<Width>& loaded, index_t stride = 1,
                          index_t member = launch_member()) const {
    first += member * members.size;
    next.template load<Width>(first, count, loaded.next, stride);
    extra.template load<Width, false>(first, count, loaded.extra, stride);
  }

  template <int Width>
  RHODES_INLINE void finish(index_t first, int count, const T* f,
                            index_t member = launch_member()) const {
#ifndef __CUDA_ARCH__
    if constexpr (Width > 1) {
      if (member == 0) return finish_on_cpu(*this, first, count, f);
      return finish_on_cpu(of_member(member), first, count, f);
    }
#endif
    operands<Width> loaded;
    load(first, count, loaded, 1, member);
    finish(first, count, f, loaded, 1, member);
  }

  template <int Width>
  RHODES_INLINE void finish(index_t first, int count, const T* f, const operands<Width>& loaded,
                            index_t stride = 1, index_t member = launch_member()) const {
    first += member * members.size;
    next.template store<Width>(first, count, loaded.next, f, stride, member);
    extra.template store<Width, false>(first, count, loaded.extra, f, stride, member);
    if (dxdt == nullptr) return;
    for (int i = 0; i < count; ++i) dxdt[first + i * stride] = f[i];
  }
};

/// `finish`, which also halts the guard if a step's result is out of bounds.
template <int Width, class T>
RHODES_INLINE void finish_guarded(const stage<T>& work, index_t first, int count, const T* f,
                                  const typename stage<T>::template operands<Width>& loaded,
                                  index_t stride = 1) {
  work.finish(first, count, f, loaded, stride);
  if (!work.guard.judges) return;
  const auto bound = static_cast<T>(work.guard.state->bound);
  int outside = 0;
  for (int i = 0; i < count; ++i)
    outside += exceeds(work.next.value(loaded.next, f, i), bound) ? 1 : 0;
  if (outside > 0) work.guard.halt();
}

/// The stage that only evaluates f.
template <class T>
stage<T> evaluation_stage(const T* x, T* dxdt, stage_time t) {
  stage<T> work;
  work.input = x;
  work.time = t;
  work.dxdt = dxdt;
  return work;
}

}  // namespace rhodes::detail

#ifdef RHODES_JIT_VECTOR_WIDTH
#include <rhodes/methods/cpu_sums.hpp>
#endif
