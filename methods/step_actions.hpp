// What is done at the end of each fixed step, beside the method's own arithmetic: bounds are
// enforced, and events are tested. Kernels only set bits, so no result depends on their order.
#pragma once

#include <rhodes/core/device/atomic.hpp>
#include <rhodes/methods/noise_and_past.hpp>

namespace rhodes::detail {

/// What a model's equations have of these.
struct action_traits {
  bool has_bounds = false;
  int events = 0;
  bool sends = false;
  bool acts_on_edges = false;
  bool shares_noise = false;  ///< Its kernels are the same ones.

  [[nodiscard]] RHODES_FN constexpr bool any() const {
    return has_bounds || events > 0 || shares_noise;
  }
};

/// For a run of steps of a batch.
struct step_actions {
  bool are_due = false;
  bool tests_events = false;  ///< Not in a step aside, which only makes a save.
  int events = 0;
  index_t members = 0;
  index_t first_member = 0;  ///< Its number in the sweep.

  /// A bit for each step, member, event and site; null if nothing is logged. Steps take turns in
  /// its rows.
  unsigned* fired = nullptr;
  int rows = 0;  ///< A power of two.
  index_t site_words = 0;

  /// For each member, a ring with a place for each step: a bit for each node that something then
  /// reaches, and for each event a bit for each link that it comes along.
  unsigned* arrivals = nullptr;
  int ring = 0;
  index_t node_words = 0;
  index_t link_words = 0;
  index_t first_step = 0;  ///< The grid's step 0, counted in whole steps from the start.
  double dt = 0;           ///< Of a whole step.

  [[nodiscard]] RHODES_INLINE index_t row_words() const { return members * events * site_words; }
  [[nodiscard]] RHODES_INLINE index_t place_words() const {
    return node_words + events * link_words;
  }

  /// `flags` has a bit for each event.
  RHODES_INLINE void log(index_t step, index_t member, index_t site, unsigned flags) const {
    for (; fired != nullptr && flags != 0; flags &= flags - 1) {
      set_bit(fired + (step & (rows - 1)) * row_words() +
                  (member * events + lowest_bit(flags)) * site_words,
              site);
    }
  }

  [[nodiscard]] RHODES_INLINE int head(index_t step) const {
    return static_cast<int>((first_step + step) % ring);
  }
  /// What arrives `later` steps after the one at `head`.
  [[nodiscard]] RHODES_INLINE unsigned* arriving(index_t member, int head, int later = 0) const {
    const int place = head + later < ring ? head + later : head + later - ring;
    return arrivals + (member * ring + place) * place_words();
  }
};

template <class T>
struct step_forces : noise_and_past<T> {
  step_actions actions{};

  /// Whether the kernels of plain fixed steps would leave something out, beside delays.
  [[nodiscard]] bool adds_to_steps() const { return this->is_noisy() || actions.are_due; }
};

}  // namespace rhodes::detail
