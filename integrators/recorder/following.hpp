// The kernels of an `accumulator`.
#pragma once

#include <rhodes/integrators/recorder/accumulator.hpp>

namespace rhodes::detail {

/// A thread follows one value of one member through a window's slots.
template <class T>
struct following {
  saved_window<T> window;
  double time;  ///< If the window has no times.
  index_t first;
  index_t width;
  const index_t* probes;
  index_t samples_in_window;
  recent_rows<T> recent;
  index_t offset;
  double* made;
  T* rows;  ///< Null, or with room for `row_count` of each member, from `first_kept` on.
  index_t row_count;
  index_t first_kept;
  double* kept[statistics];
  bool splits_slots = false;  ///< With one member and no statistics, a thread takes a single slot.

  RHODES_FN void operator()(index_t line, index_t column) const {
    const index_t member = splits_slots ? 0 : line;
    const index_t slots = window.made_by(member);
    const index_t end = splits_slots ? min(line + 1, slots) : slots;
    const index_t whole = recent.first_member + member;
    const index_t at = whole * width + column;
    const index_t place = first + (probes != nullptr ? probes[column] : column);
    for (index_t slot = splits_slots ? line : 0; slot < end; ++slot) {
      const index_t sample = window.first_save + slot;
      double value = window.state(slot, member)[place];
      if (samples_in_window > 1 && !ends_window(at, sample, value)) continue;
      const index_t row = sample / samples_in_window;
      if (rows != nullptr && row - first_kept < row_count)
        rows[(whole * row_count + row - first_kept) * width + column] = static_cast<T>(value);
      if (recent.values != nullptr) recent.of(row, member)[offset + column] = static_cast<T>(value);
      if (column == 0 && (!splits_slots || end == slots))
        made[whole] = static_cast<double>(row + 1);
      if (row < recent.first_counted) continue;
      add_moments(at, value, row - recent.first_counted);
      add_crossing(at, value, window.times != nullptr ? window.times[slot] : time,
                   row == recent.first_counted);
    }
  }

 private:
  [[nodiscard]] RHODES_INLINE double* of(statistic which, index_t at) const {
    double* const all = kept[static_cast<int>(which)];
    return all != nullptr ? all + at : nullptr;
  }

  // By the trapezoidal rule. The first sample is a row by itself.
  RHODES_INLINE bool ends_window(index_t at, index_t sample, double& value) const {
    double& sum = *of(statistic::window_sum, at);
    if (sample % samples_in_window != 0) {
      sum += value;
      return false;
    }
    const double half = value / 2;
    if (sample > 0) value = (sum + half) / static_cast<double>(samples_in_window);
    sum = half;
    return true;
  }

  // Welford's recurrences.
  RHODES_INLINE void add_moments(index_t at, double value, index_t earlier) const {
    const bool is_first = earlier == 0;
    if (double* const mean = of(statistic::mean, at)) {
      const double share = 1 / static_cast<double>(earlier + 1);
      const double change = is_first ? 0 : value - *mean;
      *mean = is_first ? value : *mean + share * change;
      if (double* const variance = of(statistic::variance, at))
        *variance = is_first ? 0 * value : (1 - share) * (*variance + share * change * change);
    }
    if (double* const least = of(statistic::minimum, at))
      *least = is_first || value < *least || is_nan(value) ? value : *least;
    if (double* const greatest = of(statistic::maximum, at))
      *greatest = is_first || value > *greatest || is_nan(value) ? value : *greatest;
    if (double* const shift = of(statistic::shift, at)) {
      if (is_first) *shift = static_cast<T>(value);
      double& sum = *of(statistic::shifted_sum, at);
      sum = is_first ? 0 : sum + (static_cast<T>(value) - *shift);
    }
  }

  RHODES_INLINE void add_crossing(index_t at, double value, double t, bool is_first) const {
    double* const previous = of(statistic::previous, at);
    if (previous == nullptr) return;
    double& earlier = *of(statistic::previous_time, at);
    const double when = is_first ? t : earlier + (t - earlier) * (*previous / (*previous - value));
    if (double* const found = of(statistic::first_positive, at);
        found != nullptr && is_nan(*found) && value > 0)
      *found = when;
    if (double* const found = of(statistic::first_crossing, at);
        found != nullptr && is_nan(*found)) {
      if (!is_first && ((*previous < 0 && value >= 0) || (*previous > 0 && value <= 0)))
        *found = when;
    }
    *previous = value;
    earlier = t;
  }
};

/// The sums of products of a quantity's shifted values, with a thread for each pair.
template <class T>
struct multiplying_pairs {
  recent_rows<T> recent;
  index_t offset;
  index_t width;
  const double* shifts;
  double* sums;

  RHODES_FN void operator()(index_t line, index_t j) const {
    const index_t member = line / width;
    const index_t i = line % width;
    if (j < i) return;
    const double* const shift = shifts + (recent.first_member + member) * width;
    double sum = 0;
    for (index_t row = recent.begin(); row < recent.end(member); ++row) {
      const T* const values = recent.of(row, member) + offset;
      sum += (values[i] - shift[i]) * (values[j] - shift[j]);
    }
    sums[(recent.first_member * width + line) * width + j] += sum;
  }
};

}  // namespace rhodes::detail
