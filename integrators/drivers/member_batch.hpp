// The host's side of members that choose their own steps: it launches until all have ended, and
// empties the window of saves and the log of events in between.
#pragma once

#include <rhodes/integrators/drivers/batch_driver.hpp>
#include <rhodes/integrators/drivers/field_scales.hpp>
#include <rhodes/integrators/drivers/schedule.hpp>
#include <rhodes/rhs/parameters.hpp>

#include <span>

namespace rhodes::detail {

/// Saves of a batch, slot after slot, in the context's memory.
template <class T>
struct saved_window {
  index_t count = 0;
  index_t size = 0;
  index_t first_save = 0;
  int slots = 0;
  const double* times = nullptr;
  const T* saved = nullptr;
  const member_state* states = nullptr;  ///< Null if every member has made them all.

  /// In place of saves, one slot may hold the ends of the members that were stopped: by a steady
  /// state, or by an event from `first_end` on.
  int ends_direction = 0;
  double first_end = 0;

  [[nodiscard]] RHODES_INLINE double time(index_t slot, index_t member) const {
    return ends_direction != 0 ? states[member].driver.t : times[slot];
  }
  [[nodiscard]] RHODES_INLINE index_t made_by(index_t member) const {
    if (ends_direction != 0) {
      const step_driver& driver = states[member].driver;
      const bool is_late = ends_direction * (driver.t - first_end) >= 0;
      return driver.how == ending::steady || (driver.how == ending::event && is_late) ? 1 : 0;
    }
    return states == nullptr ? slots : min(states[member].saves - first_save, slots);
  }
  [[nodiscard]] RHODES_INLINE view<const T> state(index_t slot, index_t member) const {
    return {saved + (slot * count + member) * size, size};
  }
};

/// Where a batch is between two launches.
struct batch_place {
  double interval_start = 0;
  index_t first_save = 0;
  int window = 0;  ///< The slots that are open; 0 if all saves so far have been taken.
};

template <class T>
struct batch_task {
  index_t count = 0;
  member_equations equations{};
  T* x = nullptr;
  time_span span{};
  save_schedule saves{};
  /// Takes each window, with its times on the host.
  std::function<void(const saved_window<T>&, std::span<const double>)> take_saves{};
  /// Called after each launch, with a time that all members have passed. False ends the run.
  std::function<bool(double)> between{};
  std::vector<event_record>* log = nullptr;
  /// The members go on from where an earlier run left them, after so many attempts.
  std::optional<index_t> resumed_after{};
  /// They go on from a checkpoint.
  std::optional<batch_place> from{};
  /// Called after `between`, with whether the run is about to end early. It may make a checkpoint.
  std::function<void(bool)> pause{};
  /// The saves are bound for the host, so that a large window would stall the run.
  bool wants_small_window = false;
  /// Members whose steps are unstable or unresolved end alone. Otherwise `between` must see to it.
  bool checks_members = false;
  double earlier_end = no_number;  ///< Of the run that `from` is of.
};

template <real T>
class member_batch {
 public:
  /// All references must outlive this. Without a `driver`, the model's kernel takes the steps.
  member_batch(rhs<T>& model, const run_plan<T>& chosen, const solve_options& options,
               const tolerance& allowed, index_t capacity,
               std::unique_ptr<batch_driver<T>> driver = {});
  /// With one slot for saves.
  static index_t bytes_per_member(const rhs<T>& model, const tolerance& allowed);

  void run(batch_task<T> task);
  [[nodiscard]] view<member_state> states() const { return states_.values(); }
  [[nodiscard]] batch_place place() const {
    return {interval_start_, run_.first_save, run_.window};
  }
  /// The mean time of some of the members.
  [[nodiscard]] double typical_time() const;
  /// Whether a member's derivative is in memory.
  [[nodiscard]] bool holds_dxdt(const member_state& member) const;
  [[nodiscard]] view<T> derivatives() const { return derivatives_.values(); }

  /// In a pause of a lone member, takes the `made` saves so far.
  void empty_window(index_t made);
  /// Whether the stability of fixed steps is to be checked after the last launch.
  [[nodiscard]] bool is_in_doubt() const { return is_in_doubt_; }
  /// What the events, inputs and tolerances of the first `count` members remember.
  void serialize_memory(const archive& ar, index_t count);
  /// That, and all else of them but their states and equations.
  void serialize(const archive& ar, index_t count, batch_place& at);

 private:
  std::vector<step_limits> plan_intervals();
  [[nodiscard]] bool is_fixed() const { return options_.fixed_step || method_.error_order == 0; }
  bool finish_interval();
  void check_members(bool is_doubtful, bool is_at_end);
  void serialize_events(const archive& ar, index_t count);
  [[nodiscard]] index_t room_for_window() const;
  void open_window(index_t first_save, index_t slots = 0);
  void flush_window();

  rhs<T>& model_;
  context context_;
  index_t size_;
  model_kernels<T>& kernels_;
  std::unique_ptr<batch_driver<T>> driver_;
  index_t event_bytes_;
  const method_spec& method_;
  const solve_options& options_;
  tolerance allowed_;
  member_plan plan_;
  bool is_noisy_;
  time_use use_;
  buffer<T> derivatives_;
  buffer<member_state> states_;
  buffer<member_counts> counts_;
  buffer<std::byte> event_memory_;
  scale_memory scales_;
  buffer<input_clock> input_clocks_;
  buffer<event_record> log_;
  buffer<T> saved_;
  buffer<double> times_;
  std::vector<double> window_times_;
  batch_task<T> task_;
  member_run<T> run_{};
  double interval_start_ = 0;
  double passed_ = 0;
  bool is_in_doubt_ = false;
};

}  // namespace rhodes::detail
