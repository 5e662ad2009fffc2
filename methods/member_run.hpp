// What a launch that steps members is given. No type here depends on the equations.
#pragma once

#include <rhodes/core/device/atomic.hpp>
#include <rhodes/methods/field_scale.hpp>
#include <rhodes/methods/inputs.hpp>

namespace rhodes::detail {

/// What a member keeps between launches, beside its state.
struct member_state {
  step_driver driver;
  index_t saves = 0;   ///< That it has made.
  int knows_dxdt = 0;  ///< Negative after an action, which may have changed the state.
  int has_scales = 0;
};

/// How members left a launch. Those that ended well are not counted.
struct member_counts {
  index_t busy = 0;     ///< Out of attempts for this launch, or of room in the log.
  index_t waiting = 0;  ///< For the next window of saves.
  index_t failed = 0;
  index_t logged = 0;
  index_t doubtful = 0;  ///< 1 if some member's fixed steps may be unstable.
};

inline constexpr int max_equation_events = 16;

/// States lie member after member. A member that has to wait within a step does not take it, and
/// takes the very same step in a later launch, so how the work is cut up changes no bit.
template <class T>
struct member_run {
  index_t count = 0;
  index_t size = 0;  ///< Of a state.
  double inverse_size = 0;
  member_equations equations;
  T* x = nullptr;
  T* derivatives = nullptr;
  member_state* states = nullptr;
  member_counts* counts = nullptr;

  bool fresh = false;     ///< `states` holds nothing yet.
  bool restarts = false;  ///< The first launch of an interval.
  double first_step = 0;  ///< 0 to choose one.
  step_limits interval;
  tolerance allowed;
  double steady_rate = -1;       ///< Negative if there is none.
  double rest_stride = 0;        ///< For `first_unrest`; 0 if time cannot end a rest.
  bool follows_saves = false;    ///< Steps keep to `horizon_of_saves`.
  bool pauses_to_check = false;  ///< For the stability of fixed steps.
  int attempts_per_launch = 0;

  /// If the tolerance follows the fields: a review for each member, and a scale for each field.
  scale_review* reviews = nullptr;
  field_scale* scales = nullptr;
  input_clock* input_clocks = nullptr;  ///< For equations with inputs.

  /// A window of saves, slot after slot. `save_times` has the two after the window too, which
  /// may be infinite.
  index_t first_save = 0;
  int window = 0;
  const double* save_times = nullptr;
  T* saved = nullptr;

  /// For equations with events. The log has `max_equation_events` places past its room.
  void* event_memory = nullptr;
  event_record* log = nullptr;
  index_t log_room = 0;

  /// The member as the launch finds it.
  [[nodiscard]] RHODES_INLINE member_state resume(index_t member) const {
    member_state found;
    if (!fresh) found = states[member];
    if (fresh) found.driver.size = interval.fixed != 0 ? interval.fixed : first_step;
    if (restarts && found.driver.how == ending::reached) {
      found.driver.restart(interval.start);
      found.knows_dxdt = -1;
    }
    return found;
  }

  [[nodiscard]] RHODES_INLINE double next_save(const member_state& member) const {
    return save_times[member.saves - first_save];
  }

  [[nodiscard]] RHODES_INLINE double horizon(const member_state& member) const {
    return horizon_of_saves(next_save(member), save_times[member.saves - first_save + 1]);
  }
  [[nodiscard]] RHODES_INLINE double least_unreviewed_step() const {
    return reviews != nullptr ? scale_review::longest_relaxed_step(
                                    max(abs(interval.start), abs(interval.end)), interval)
                              : 0;
  }

  /// Makes the saves that are due by `t`, through `write(time, place)`. False if one is past the
  /// window.
  template <class Write>
  RHODES_INLINE bool save_until(double t, index_t member, member_state& mine,
                                const Write& write) const {
    for (; interval.reaches(t, next_save(mine)); ++mine.saves) {
      const index_t slot = mine.saves - first_save;
      if (slot == window) return false;
      write(save_times[slot], saved + (slot * count + member) * size);
    }
    return true;
  }

  /// One thread calls this for a member that had not ended before the launch.
  RHODES_INLINE void leave(index_t member, const member_state& mine, bool waits) const {
    states[member] = mine;
    if (is_failure(mine.driver.how)) fetch_add(&counts->failed, 1);
    if (waits || mine.driver.goes_on(interval))
      fetch_add(waits ? &counts->waiting : &counts->busy, 1);
  }
};

}  // namespace rhodes::detail
