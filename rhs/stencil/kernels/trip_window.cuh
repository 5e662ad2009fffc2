// The planes that a streaming tile of `trip_kernel` keeps in registers for one apply.
#pragma once

#include <rhodes/rhs/stencil/kernels/temporal_blocks.cuh>
#include <rhodes/rhs/stencil/kernels/trip_tile.cuh>

namespace rhodes::detail {

/// It holds only what is live: the compiler leaves an object of many kilobytes in memory.
template <class Plan>
class trip_window {
 public:
  using T = typename Plan::value_type;
  static constexpr int lag = Plan::radius;

  /// Takes in the newest plane, and puts the middle one in its place.
  template <int Stage>
  __device__ __forceinline__ void exchange(patch_values<Plan>& values) {
    Plan::template for_each_value<Plan::all_fields>([&](int cell, int field) {
      RHODES_UNROLL
      for (int p = 0; p < 2 * lag; ++p) inputs[p][field][cell] = inputs[p + 1][field][cell];
      inputs[2 * lag][field][cell] = values.input[field][cell];
      values.input[field][cell] = inputs[lag][field][cell];
    });
    delay(start_, values.start);
    delay(materials_, values.materials);
    delay_held<Stage>(values);
    values.marks = marks_.exchange(values.marks);
  }

  T inputs[2 * lag + 1][Plan::all_fields][Plan::cells];

 private:
  static constexpr int summing = Plan::form.summing_stage;

  template <int Count>
  __device__ __forceinline__ static void delay(delay_line<T, lag> (&lines)[Count][Plan::cells],
                                               T (&values)[Count][Plan::cells]) {
    Plan::template for_each_value<Count>(
        [&](int cell, int k) { values[k][cell] = lines[k][cell].exchange(values[k][cell]); });
  }

  template <int Stage, int Number = 0>
  __device__ __forceinline__ void delay_held(patch_values<Plan>& values) {
    if constexpr (Plan::group.holds(Number, Stage, summing)) {
      constexpr int slot = Plan::group.held(Stage, summing, Number);
      constexpr int first = Plan::group.first;
      if constexpr (Stage <= summing)
        delay(held_[slot], values.derivatives[Number]);
      else
        delay(held_[slot], values.sums[Number - first]);
    }
    if constexpr (Number + 1 < Plan::group.end_row()) delay_held<Stage, Number + 1>(values);
  }

  static constexpr int most_held = Plan::group.most_held(summing);

  delay_line<T, lag> start_[Plan::fields][Plan::cells];
  delay_line<T, lag> held_[most_held > 0 ? most_held : 1][Plan::fields][Plan::cells];
  delay_line<T, lag> materials_[Plan::form.materials + 1][Plan::cells];
  delay_line<cell_marks<Plan::cells>, lag> marks_;
};

}  // namespace rhodes::detail
