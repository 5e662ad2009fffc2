// Keeps chosen values of a run's saves, and statistics over time, where the state is. A sample is
// one save. A row is a sample, or the mean over a window of them.
#pragma once

#include <rhodes/core/jit/compiled_loop.hpp>
#include <rhodes/integrators/drivers/member_batch.hpp>
#include <rhodes/integrators/recorder/loss.hpp>

#include <array>

namespace rhodes::detail {

/// What is kept of a quantity, beside its rows. The last few only serve others.
enum class statistic : int {
  mean,
  variance,
  minimum,
  maximum,
  first_positive,
  first_crossing,
  correlation,
  previous,
  previous_time,
  shift,
  shifted_sum,
  window_sum
};
inline constexpr int statistics = static_cast<int>(statistic::window_sum) + 1;

/// Some values of a state, or of another array that is laid out as one.
struct recorded_quantity {
  int source = 0;
  index_t first = 0;
  index_t width = 1;
  bool is_at_probes = false;  ///< Its values then lie so far after `first`.
  bool keeps_rows = false;
  std::array<bool, statistics> wants{};
};

struct recorded_loss {
  compiled_loop terms{};
  /// The place of a quantity, or else -1 and the data.
  std::vector<std::pair<int, std::vector<double>>> operands{};
};

struct recording_plan {
  std::vector<recorded_quantity> quantities{};
  std::vector<index_t> probes{};
  index_t sites = 1;  ///< Of the model.
  index_t members = 1;
  index_t rows = 0;
  index_t samples_in_window = 1;
  double from = -infinity;  ///< In the direction of the run.
  double direction = 1;
  bool shows_rows = false;  ///< For `last_rows`.
  recorded_loss loss{};
};

template <real T>
class accumulator {
 public:
  /// Throws `memory_error` if it does not fit.
  accumulator(const context& ctx, recording_plan plan);

  /// `sources` hold the window's slots, which have these `times`. Windows come in order for each
  /// run of members. A single slot needs no time on the device. If it `is_tapped`, a slot has only
  /// the `tapped_sites`.
  void take(const saved_window<T>& window, std::span<const T* const> sources,
            std::span<const double> times, index_t first_member, bool is_tapped = false);
  /// In ascending order. Empty if whole states are needed.
  [[nodiscard]] const std::vector<index_t>& tapped_sites() const { return tapped_sites_; }

  /// These wait, and have members first. What a member lacks is NaN.
  [[nodiscard]] std::vector<double> rows_of(int quantity) const;
  [[nodiscard]] std::vector<double> statistic_of(int quantity, statistic which) const;
  [[nodiscard]] std::vector<double> losses() const;
  /// The `count` rows that a solve's last window completed, each quantity after quantity.
  [[nodiscard]] std::vector<T> last_rows(index_t count) const;

  /// A solve's rows are not kept: after a checkpoint, its `rows_of` are the later ones.
  void serialize(const archive& ar, bool is_solve);

 private:
  struct memory {
    index_t offset = 0;  ///< In a row.
    buffer<T> rows;
    std::array<buffer<double>, statistics> kept;
  };

  [[nodiscard]] index_t row_of(index_t sample) const {
    return divide_up(sample, plan_.samples_in_window);
  }
  void open(recorded_quantity& wanted);
  void open_loss();
  void open_taps();
  [[nodiscard]] std::vector<double> correlation_of(int quantity) const;

  context context_;
  recording_plan plan_;
  std::vector<memory> memory_;
  index_t row_width_ = 0;
  buffer<index_t> probes_;
  std::vector<index_t> tapped_sites_;
  buffer<index_t> tapped_probes_;  ///< The places of the probes among those.
  buffer<double> made_;
  buffer<T> recent_;
  index_t first_kept_ = 0;
  index_t first_counted_;
  loss_arguments<T> loss_;
  std::vector<buffer<double>> data_;
  buffer<double> loss_sums_;
};

}  // namespace rhodes::detail
