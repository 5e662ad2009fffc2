// The sums of a tableau over a patch, with its weights as constants. Terms are added in their order
// whenever that is done, so how a step is cut into trips changes no bit.
#pragma once

#include <rhodes/rhs/stencil/kernels/trip_tile.cuh>

namespace rhodes::detail {

template <class Plan>
class trip_sums {
 public:
  using T = typename Plan::value_type;
  using patch = patch_values<Plan>;

  /// Once the derivatives up to that of `Stage` are known.
  template <int Stage, int Row = Stage + 1>
  __device__ __forceinline__ static void add(patch& values, T dt) {
    constexpr int summing = Plan::form.summing_stage;
    if constexpr (Row < Plan::group.end_row()) {
      add_terms<Row, (Stage > summing ? Stage : 0), Stage>(values, dt);
      if constexpr (Stage >= summing) add<Stage, Row + 1>(values, dt);
    }
  }

  /// What a whole row adds to the step's start.
  template <int Row>
  __device__ __forceinline__ static T change(const patch& values, T dt, int field, int cell) {
    if constexpr (terms<Row> == 0) return 0;
    const T sum = values.sums[Row - first][field][cell];
    return terms<Row> == 1 ? sum : dt * sum;
  }

  template <int Stage>
  __device__ __forceinline__ static void make_input(patch& values, T dt) {
    Plan::for_each_value([&](int cell, int field) {
      values.input[field][cell] = moved_by<Stage>(values, dt, field, cell);
    });
  }

  /// Writes the step's result.
  __device__ __forceinline__ static void advance(const patch& values, T dt,
                                                 T (&result)[Plan::fields][Plan::cells]) {
    constexpr int row = Plan::group.result_row();
    constexpr bool is_input = Plan::group.first_same_as_last;
    Plan::for_each_value([&](int cell, int field) {
      result[field][cell] =
          is_input ? values.input[field][cell] : moved_by<row>(values, dt, field, cell);
    });
  }

 private:
  static constexpr int first = Plan::group.first;
  template <int Row>
  static constexpr int terms = Plan::group.terms(Row);

  template <int Row>
  __device__ __forceinline__ static T moved_by(const patch& values, T dt, int field, int cell) {
    const T start = values.start[field][cell];
    return terms<Row> == 0 ? start : start + change<Row>(values, dt, field, cell);
  }

  template <int Row, int Term, int Last>
  __device__ __forceinline__ static void add_terms(patch& values, T dt) {
    if constexpr (Term <= Last) {
      if constexpr (constexpr double given = Plan::group.rows[Row][Term]; given != 0) {
        constexpr bool is_first = Plan::group.terms(Row, Term) == 0;
        const T weight = terms<Row> == 1 ? static_cast<T>(given) * dt : static_cast<T>(given);
        Plan::for_each_value([&](int cell, int field) {
          T& sum = values.sums[Row - first][field][cell];
          const T dxdt = values.derivatives[Term][field][cell];
          sum = is_first ? weight * dxdt : ::fma(weight, dxdt, sum);
        });
      }
      add_terms<Row, Term + 1, Last>(values, dt);
    }
  }
};

}  // namespace rhodes::detail
