#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/checkpoint/checkpointer.hpp>
#include <rhodes/integrators/drivers/input_source.hpp>
#include <rhodes/integrators/drivers/schedule.hpp>
#include <rhodes/integrators/steppers/steppers.hpp>
#include <rhodes/integrators/steppers/tapped_saves.hpp>
#include <rhodes/methods/method_spec.hpp>

#include <optional>

namespace rhodes::detail {

/// Sends a warning where the options want it.
void warn(const solve_options& options, const std::string& message);

/// A solve or a batch in progress: its last good state, room for the next, and those who are told
/// of it.
template <real T>
class trajectory {
 public:
  /// `used` is null for a stepper of the user's. All arguments must outlive this.
  trajectory(rhs<T>& model, view<T> x, const solve_options& settings, const method_spec* used,
             solve_statistics& counts, const member_axis* members = nullptr);

  /// Whether it is of a sweep's members, whose saves and endings are then not its business.
  [[nodiscard]] bool is_batch() const { return f.members != nullptr; }
  /// That of one member, which shares the memory and the statistics. It is the same object for all,
  /// and turns to each member that is asked for. A solve's is the solve's own.
  trajectory& member(index_t which);

  /// The caller's state may have moved between two spans.
  void work_on(view<T> x) { current_ = callers_ = {x.data(), x.size(), space_of(f.context())}; }
  /// `observe` and any `taker` must live until `settle`.
  void begin(time_span interval, const observer<T>& observe, const save_taker<T>* taker = nullptr);
  /// Leaves the current state in the caller's memory.
  void settle();

  [[nodiscard]] double time() const { return statistics.time; }
  [[nodiscard]] view<T> current() const { return current_; }
  [[nodiscard]] view<T> next() const { return next_; }
  [[nodiscard]] bool has_listener() const { return listener_ != nullptr; }
  [[nodiscard]] bool goes_on() const { return statistics.ending == ending::reached; }

  /// Moves `steps` steps on, to time `t`. With `in_next` that makes `next()` current.
  void accept(double t, index_t steps, stepper<T>& by, bool in_next = true);
  /// Tells the caller of the progress, who may cancel the rest.
  void report();
  /// `report`, and then a checkpoint if one is due.
  void pause();
  /// Whether it was cancelled, and is to go on from a checkpoint.
  [[nodiscard]] bool is_paused() const {
    return statistics.ending == ending::cancelled && checkpoints != nullptr &&
           checkpoints->makes_any();
  }
  void make_checkpoint(bool finished);
  void serialize(const archive& ar);
  /// Hands `values` over as the save that is due at `t`.
  void save(double t, view<const T> values);
  /// Hands over the rows of `taps` that the first so many steps of their run have filled.
  void save_tapped(index_t steps);
  /// Makes the saves that are due by now, or by `until`, of the current state.
  void save_current() { save_current(time()); }
  void save_current(double until);
  /// The save at the end, if that has come early.
  void save_early_end();
  [[noreturn]] void fail(ending cause, const std::string& what, const std::string& remedy) const;
  /// Puts f of the current state in `next()`.
  const T* dxdt();
  /// f for probes near the current state. With delays, the past stays as it is now.
  counted_rhs<T> frozen_f(bool at_rest = false);
  /// Fails the run if rounding distorts so many steps of `dt`, which are behind or else ahead.
  void check_resolution(double dt, index_t steps, bool is_fixed, bool is_ahead = false);

  counted_rhs<T> f;
  const solve_options& options;
  const method_spec* method;
  solve_statistics& statistics;
  save_schedule saves;
  std::unique_ptr<tapped_saves<T>> taps;  ///< Null if the observer must see each save.
  input_source<T> inputs;
  checkpointer* checkpoints = nullptr;

 private:
  /// For `member`.
  trajectory(const trajectory& whole, const member_axis& one);

  time_span span_;
  const observer<T>* observe_ = nullptr;
  step_listener<T>* listener_;
  buffer<T> spare_;
  view<T> callers_;
  view<T> current_;
  view<T> next_;
  std::optional<double> last_save_;
  std::unique_ptr<rhs<T>> with_past_;
  member_axis one_axis_;
  std::unique_ptr<trajectory> one_;
};

}  // namespace rhodes::detail
