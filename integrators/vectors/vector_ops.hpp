// Whole-vector arithmetic, compiled once. All of it is queued on the context's stream; only the
// norms wait, and they are over all its ranks.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/core/vec.hpp>
#include <rhodes/methods/stage.hpp>
#include <rhodes/methods/step_control.hpp>

namespace rhodes::detail {

/// Odeint's scale for an error: absolute + relative (of_state |x| + of_slope |f|).
struct odeint_error_scale {
  double absolute;
  double relative;
  double of_state;
  double of_dxdt;
};

template <real T>
struct vector_ops {
  /// Applies a combination that has no derivative.
  static void combine(const context& ctx, index_t size, const combination<T>& sum);
  /// The same for several, each of that size.
  static void combine_each(const context& ctx, index_t size,
                           const std::vector<combination<T>>& sums);
  /// Applies a stage's noise and sums to a derivative in memory. `amplitude` is null for ones. For
  /// the members of a batch it applies the sums alone, each to its share of `dxdt`'s size.
  static void finish_stage(const context& ctx, view<const T> dxdt, const stage<T>& work,
                           const T* amplitude = nullptr);
  /// Mirrors each field's values that have left its `limits` back into them.
  static void reflect(const context& ctx, view<T> x, view<const vec<T, 2>> limits);
  /// Applies `sum`, and moves the values that it overwrites to `displaced`.
  static void combine_and_keep(const context& ctx, const combination<T>& sum, view<T> displaced);
  static void add_scaled(const context& ctx, view<T> out, const T* base, double weight,
                         const T* vector) {
    combination<T> sum{.out = out.data(), .base = base};
    sum.add(weight, vector);
    combine(ctx, out.size(), sum);
  }
  /// to[i] = from[order[i]] in each field, or with `back` the other way.
  static void reorder(const context& ctx, view<const int> order, const T* from, view<T> to,
                      bool back);
  /// to = from, plus noise of up to `amplitude` that is the same every time.
  static void jitter(const context& ctx, const T* from, double amplitude, view<T> to);
  /// A short vector on the host, each of whose values adds up some of `values` with random signs.
  /// It keeps linear relations between vectors, and nearly keeps their angles. It waits.
  static std::vector<double> sketch(const context& ctx, view<const T> values);
  /// error = |error| / scale.
  static void scale_error(const context& ctx, view<T> error, const T* x, const T* dxdt,
                          odeint_error_scale scale);
};

template <real T>
struct vector_norms {
  /// The largest magnitude, with NaN counted as infinity.
  static double max_norm(const context& ctx, view<const T> values);
  static bool all_finite(const context& ctx, view<const T> values) {
    return is_finite(max_norm(ctx, values));
  }
  /// How many components lose over 2% of an increment dt * derivative to rounding.
  static index_t count_unresolved(const context& ctx, view<const T> x, const T* dxdt, double dt);
  /// The largest magnitudes of `values`, and of `others` - `minus`. The last may be null.
  static vec<double, 2> max_norms(const context& ctx, view<const T> values, const T* others,
                                  const T* minus);
  /// The largest second differences of two arrays along memory, in a sample of their values.
  static vec<double, 2> roughness(const context& ctx, view<const T> values, const T* others);
};

/// Sets a clock in the context's memory.
void set_clock(const context& ctx, step_run* clock, const step_run& value);
/// Moves such a clock on.
void advance_clock(const context& ctx, step_run* clock, index_t steps);

}  // namespace rhodes::detail
