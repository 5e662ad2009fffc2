// A step whose change is near the last place of x is rounded the same way again and again, so the
// state freezes or drifts with no other sign.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/core/fields.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <limits>

namespace rhodes::detail {

/// Rounding is a concern once it can move a value by this fraction.
inline constexpr double visible_drift = 1e-4;

/// Whether so many steps can add up to that, or else to a whole change that is lost.
template <real T>
bool may_drift(index_t steps) {
  return static_cast<double>(steps) * std::numeric_limits<T>::epsilon() >= visible_drift;
}
template <real T>
bool may_lose_steps(index_t steps) {
  return std::is_same_v<T, float> ? steps >= 32 : may_drift<T>(steps);
}

/// A member's steps so far, or those still to come.
struct stepped_to {
  double time = 0;
  double dt = 0;
  index_t steps = 0;
};

template <real T>
struct resolution_problem {
  index_t members = 1;
  field_map fields;
  const T* x = nullptr;
  const stepped_to* taken = nullptr;  ///< For each member, in the context's memory.
  bool is_fixed = true;
  /// How many steps away a second time is, at which f is also evaluated; negative for an earlier.
  double steps_away = -1;
  /// Each field's noise, which may dither its rounding. It may be empty.
  std::vector<double> noises{};
  bool is_grid = false;
  /// Writes each member's f, so many of its steps after its time. A state `at_rest` is its own
  /// past.
  std::function<void(const T* x, double steps, bool at_rest, T* out)> evaluate{};
};

/// Gives each member 1 if rounding freezes or skews one of its fields that has not come to rest. It
/// is empty if none does.
template <real T>
buffer<int> find_unresolved(const context& ctx, const resolution_problem<T>& problem);

/// The advice that goes with it.
template <real T>
const char* unresolved_remedy() {
  return std::is_same_v<T, float> ? "Use double in place of float, or larger steps"
                                  : "Use larger steps";
}

}  // namespace rhodes::detail
