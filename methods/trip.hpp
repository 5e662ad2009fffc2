// A trip through memory takes several stages of a step, or several steps, with all that lies
// between them on the chip. Only derivatives pass from one trip of a step to the next.
#pragma once

#include <rhodes/methods/guard.hpp>
#include <rhodes/methods/member_axis.hpp>
#include <rhodes/methods/noise.hpp>
#include <rhodes/methods/step_control.hpp>
#include <rhodes/methods/tableau.hpp>
#include <rhodes/methods/taps.hpp>

namespace rhodes::detail {

/// The stages [first, end) of a step.
struct stage_group {
  static constexpr int max_rows = max_stages + 3;

  int stages = 0;
  int first = 0;
  int end = 0;
  /// The last stage's input is the step's result, and its derivative the next step's first.
  bool first_same_as_last = false;
  double fractions[max_stages] = {};
  /// The derivatives' weights in each stage's input, and then in the result and in two estimates of
  /// its error.
  double rows[max_rows][max_stages] = {};

  [[nodiscard]] RHODES_FN constexpr int result_row() const { return stages; }
  [[nodiscard]] RHODES_FN constexpr int error_row() const { return stages + 1; }
  [[nodiscard]] RHODES_FN constexpr int rough_row() const { return stages + 2; }
  [[nodiscard]] RHODES_FN constexpr bool is_last() const { return end == stages; }
  /// It makes the sums of the rows from `first` up to this.
  [[nodiscard]] RHODES_FN constexpr int end_row() const { return is_last() ? stages + 3 : end; }

  /// Among a row's first `count`.
  [[nodiscard]] RHODES_FN constexpr int terms(int row, int count = max_stages) const {
    int found = 0;
    for (int j = 0; j < count; ++j) found += rows[row][j] != 0 ? 1 : 0;
    return found;
  }
  /// Whether a row in [from, to) reads a derivative.
  [[nodiscard]] RHODES_FN constexpr bool reads(int dxdt, int from, int to = max_rows) const {
    for (int row = from; row < to; ++row) {
      if (rows[row][dxdt] != 0) return true;
    }
    return false;
  }
  [[nodiscard]] RHODES_FN constexpr bool loads(int dxdt) const {
    return dxdt < first && reads(dxdt, first, end_row());
  }
  /// Whether it goes into a stage's input, and so is needed around a cell too.
  [[nodiscard]] RHODES_FN constexpr bool spreads(int dxdt) const { return reads(dxdt, first, end); }
  /// The start, and those of the first so many derivatives that it loads around a cell.
  [[nodiscard]] RHODES_FN constexpr int spreading_vectors(int count = max_stages) const {
    int found = 1;
    for (int dxdt = 0; dxdt < count && dxdt < first; ++dxdt) found += spreads(dxdt) ? 1 : 0;
    return found;
  }
  [[nodiscard]] RHODES_FN constexpr bool stores(int dxdt) const {
    return dxdt >= first && dxdt < end &&
           (reads(dxdt, end_row()) || (first_same_as_last && dxdt == stages - 1));
  }

  /// Up to a `summing` stage a thread keeps the derivatives, and from then on their sums in later
  /// rows. This is whether it holds that derivative, or else that row's sum, during `stage`.
  [[nodiscard]] RHODES_FN constexpr bool holds(int number, int stage, int summing) const {
    if (stage <= summing) return number < stage && reads(number, stage + 1, end_row());
    return number > stage && number < end_row() && terms(number, stage) > 0;
  }
  /// How many of the first `count` it holds.
  [[nodiscard]] RHODES_FN constexpr int held(int stage, int summing, int count = max_rows) const {
    int found = 0;
    for (int number = 0; number < count; ++number) found += holds(number, stage, summing) ? 1 : 0;
    return found;
  }
  [[nodiscard]] RHODES_FN constexpr int most_held(int summing) const {
    int most = 0;
    for (int stage = first; stage < end; ++stage)
      most = held(stage, summing) > most ? held(stage, summing) : most;
    return most;
  }
};

/// What the loop of attempts tells a member's trips.
struct attempt_marks {
  /// The start is in `to` and its derivative in the last one's place, and the other way round for
  /// the result. An accepted attempt flips this, and is not copied.
  int is_swapped = 0;
  int keeps_stages = 0;  ///< A dense output may follow.
};

template <class T>
struct trip_work {
  T* from = nullptr;
  T* to = nullptr;
  T* derivatives[max_stages] = {};
  /// An attempt's step is that of the member's gate.
  member_axis members{};

  /// For fixed steps. Each `steps_per_turn` of them go from one buffer to the other.
  step_run steps{};
  bool first_in_result = false;  ///< Each step's first derivative is kept where its result will be.
  step_noise<T> noise{};
  guard_state* guard = nullptr;
  bool obeys_guard = false;
  step_taps<T> taps{};

  /// For attempts. The marks lie as far apart as the gates.
  const attempt_marks* marks = nullptr;
  tolerance allowed{};
  error_powers* errors = nullptr;  ///< `error_sums` for each member.
};

}  // namespace rhodes::detail
