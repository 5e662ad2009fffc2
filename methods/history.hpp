// The past of a state, on the grid of the fixed steps. Each value has a ring of its own, so that a
// delayed link reads one address after another. Methods up to order 2 read it by straight lines,
// and rk4 by the cubic through a step's ends and its first and last derivatives, which is that
// method's own continuous extension.
#pragma once

#include <rhodes/core/math.hpp>

namespace rhodes::detail {

inline constexpr int max_subdiagonal_stages = 4;

/// A delay of `whole - 1 + part` steps, with `part` in (0, 1]; both are 0 for no delay.
template <class T>
struct lag {
  int whole;
  T part;
};

/// A delay that misses a whole number of steps by rounding alone is that number, so that a jump in
/// the past comes back at the end of a step.
template <class T>
RHODES_INLINE lag<T> lag_of(double steps) {
  constexpr double slack = 1e-9;
  const double whole = ::ceil(steps - slack);
  const double part = steps - whole + 1;
  return {static_cast<int>(whole), whole < 1 ? 0 : part > 1 - slack ? 1 : static_cast<T>(part)};
}

/// The point `back` of the way from `newer` to `older`.
template <class Value, class T>
RHODES_INLINE Value line_between(const Value& older, const Value& newer, T back) {
  return newer + back * (older - newer);
}

/// The rings of a batch, for a run of steps.
template <class T>
struct history_rings {
  /// A ring has `slots` states, and then the past's limit at the start, where it may jump.
  T* values = nullptr;
  T* derivatives = nullptr;  ///< Two for each of those places; null for straight lines.
  int slots = 0;
  index_t size = 0;        ///< The values of a member that have rings.
  index_t first_step = 0;  ///< The grid's step 0, counted from the start.
  double dt = 0;           ///< Of a whole step.
  /// Each stage's time, in whole steps.
  T fractions[max_subdiagonal_stages] = {};
  int last_stage = 0;
  /// The first step that cannot read across a jump at the start.
  index_t smooth_from = 0;
  /// Between two slots of a ring: 1 if the rings lie member after member, or else the number of
  /// members, which are then innermost.
  int slot_stride = 1;

  /// Beside the longest lag, a step needs its own two ends, and one more to be taken again.
  static constexpr int spare_slots = 3;

  [[nodiscard]] RHODES_INLINE double steps_per_length(double speed) const {
    return 1 / (speed * dt);
  }
  [[nodiscard]] RHODES_INLINE index_t pitch() const { return slots + 1; }
  [[nodiscard]] RHODES_INLINE index_t ring(index_t member, index_t value) const {
    return member * (slot_stride > 1 ? 1 : size * pitch()) + value * pitch() * slot_stride;
  }

  /// The point `rest` of the way from the newer of two places to the older, with `derivatives`.
  [[nodiscard]] RHODES_INLINE T cubic_between(index_t older, index_t newer, T rest) const {
    const T* ends = derivatives + 2 * older;
    const auto step = static_cast<T>(dt);
    const T rise = values[newer] - values[older];
    return line_between(values[older], values[newer], rest) +
           rest * (1 - rest) *
               (rest * (step * ends[0] - rise) - (1 - rest) * (step * ends[1] - rise));
  }

  /// Those of the members from this one on.
  [[nodiscard]] RHODES_FN history_rings from(index_t member) const {
    history_rings later = *this;
    if (values != nullptr) later.values += ring(member, 0);
    if (derivatives != nullptr) later.derivatives += 2 * ring(member, 0);
    return later;
  }
};

/// One member's rings during one step.
template <class T>
class history_cursor {
 public:
  RHODES_INLINE history_cursor(const history_rings<T>& rings, index_t member, index_t step)
      : rings_(rings),
        first_(rings.ring(member, 0)),
        age_(static_cast<int>(min<index_t>(rings.first_step + step, rings.slots))),
        head_(static_cast<int>((rings.first_step + step) % rings.slots)) {}

  RHODES_INLINE void move_on() {
    age_ = min(age_ + 1, rings_.slots);
    head_ = after(head_);
  }

  /// Where in a ring the state is so many steps before this one's start.
  [[nodiscard]] RHODES_INLINE int slot(int back) const {
    return head_ >= back ? head_ - back : head_ - back + rings_.slots;
  }
  [[nodiscard]] RHODES_INLINE T& start(int value) const {
    return rings_.values[place(value, head_)];
  }

  /// A time between two slots of a ring, `rest` of the way from the newer to the older.
  struct point {
    int older;
    int newer;
    T rest;
    bool is_stored;  ///< Otherwise it is within this step, and the slots are merely valid.
  };

  [[nodiscard]] RHODES_INLINE point locate(lag<T> late, int stage) const {
    const T fraction = rings_.fractions[stage];
    // A stage that ends a stretch of time meets a jump at the start from the left.
    const bool is_ahead =
        (fraction > late.part) | ((fraction == late.part) & (age_ != late.whole - 1));
    const int back = late.whole - (is_ahead ? 1 : 0);
    const T rest = is_ahead ? late.part + (1 - fraction) : late.part - fraction;
    const int older = slot(max(back, 0));
    return {older,
            rest == 1          ? older
            : back - 1 == age_ ? rings_.slots
                               : after(older),
            rest, back > 0};
  }

  [[nodiscard]] RHODES_INLINE bool is_linear() const { return rings_.derivatives == nullptr; }
  [[nodiscard]] RHODES_INLINE T line_at(int value, const point& at) const {
    return line_between(rings_.values[place(value, at.older)],
                        rings_.values[place(value, at.newer)], at.rest);
  }

  /// The same where it is not linear.
  [[nodiscard]] RHODES_INLINE T cubic_at(int value, const point& at) const {
    return rings_.cubic_between(place(value, at.older), place(value, at.newer), at.rest);
  }

  /// A value `late` before the time of a stage, whose input has it as `input()`.
  template <class Input>
  [[nodiscard]] RHODES_INLINE T read(int value, lag<T> late, int stage, const Input& input) const {
    if (late.whole == 0) return input();
    const point at = locate(late, stage);
    if (at.is_stored) return is_linear() ? line_at(value, at) : cubic_at(value, at);
    const index_t start = place(value, at.older);
    return within_step(start, rings_.values[start], input(), rings_.fractions[stage], late.part);
  }

  /// Keeps what later stages need of this one. No stage reads what it writes, and a step that is
  /// taken again writes the same places.
  RHODES_INLINE void record(int value, int stage, T dxdt, T result) const {
    const bool is_last = stage == rings_.last_stage;
    if (is_last) rings_.values[place(value, after(head_))] = result;
    if (rings_.derivatives != nullptr && ((stage == 0 && rings_.fractions[0] == 0) || is_last))
      rings_.derivatives[2 * place(value, head_) + (is_last ? 1 : 0)] = dxdt;
  }
  /// An action has changed the step's result.
  RHODES_INLINE void amend(int value, T result) const {
    rings_.values[place(value, after(head_))] = result;
  }

 private:
  [[nodiscard]] RHODES_INLINE index_t place(int value, int slot) const {
    return first_ + (index_t{value} * (rings_.slots + 1) + slot) * rings_.slot_stride;
  }
  [[nodiscard]] RHODES_INLINE int after(int slot) const {
    return slot + 1 == rings_.slots ? 0 : slot + 1;
  }

  // A curve from the step's start to the stage's input, so that a vanishing delay is none.
  [[nodiscard]] RHODES_INLINE T within_step(index_t at, T start, T input, T fraction,
                                            T delay) const {
    if (rings_.derivatives == nullptr) return line_between(start, input, delay / fraction);
    const T share = 1 - delay / fraction;
    const T rise = fraction * static_cast<T>(rings_.dt) * rings_.derivatives[2 * at];
    return start + share * (rise + share * (input - start - rise));
  }

  const history_rings<T>& rings_;
  index_t first_;
  int age_;  ///< The steps since the start, as far as a ring reaches.
  int head_;
};

}  // namespace rhodes::detail
