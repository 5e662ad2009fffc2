// States within the members' last attempts, and the saves that are made of them.
#pragma once

#include <rhodes/integrators/drivers/trajectory.hpp>

namespace rhodes::detail {

/// Where a sweep's saves go: slot after slot, each with every member's state.
template <class T>
struct save_slots {
  T* saved = nullptr;
  index_t first = 0;  ///< The number of the save in slot 0.
  index_t count = 0;
};

/// A solve's saves go to its observer at once, and a sweep's into a window, in one pass for all.
template <real T>
class dense_output {
 public:
  /// `plain` makes the method with fixed steps, which serves where it has no dense output.
  dense_output(trajectory<T>& run, adaptive_stepper<T>& method, fixed_maker<T> plain)
      : run_(run), method_(method), make_plain_(std::move(plain)) {}

  /// Writes a member's state at `t` within its attempt. Later steps are not affected.
  void state_at(index_t member, const time_grid& step, double t, view<T> out);

  /// The time of its next save, or of one so many after that; past the last, infinite.
  [[nodiscard]] double next_save(const member_state& mine, const step_limits& interval,
                                 index_t ahead = 0) const;
  /// Whether the window holds all its saves up to `until`.
  [[nodiscard]] bool has_room(const member_state& mine, const step_limits& interval,
                              double until) const;

  /// Makes its saves up to `until`, from its attempt as far as `cut`. With a step of no length they
  /// are of its current state. False if one is past the window. `flush` must follow before any
  /// state changes.
  bool save_until(index_t member, member_state& mine, const step_limits& interval, double until,
                  const time_grid& step = {}, double cut = 0);
  void flush();

  save_slots<T> window;

 private:
  void save_lone(double t, const time_grid& step, double within);

  trajectory<T>& run_;
  adaptive_stepper<T>& method_;
  fixed_maker<T> make_plain_;
  std::unique_ptr<fixed_stepper<T>> plain_;
  buffer<T> between_;
  std::vector<combination<T>> queued_;
};

}  // namespace rhodes::detail
