#pragma once

#include <rhodes/methods/events.hpp>

namespace rhodes {

/// The last argument of a system's functions. Take it as `auto`.
class system_site {
 public:
  RHODES_INLINE system_site(double time, index_t member) : time_(time), member_(member) {}

  [[nodiscard]] RHODES_INLINE double time() const { return time_; }
  /// Its number in a sweep; else 0.
  [[nodiscard]] RHODES_INLINE index_t member() const { return member_; }

  template <class T, class Delay>
  T past(const T& value, const Delay& /*delay*/) const {
    static_assert(!sizeof(T), "site.past(x, delay) needs traced_system");
    return value;
  }
  /// Internal: a variable's past, which only the kernels of delayed steps have.
  template <class T>
  [[nodiscard]] RHODES_INLINE T past(int /*ring*/, double /*delay*/, const T& now) const {
    return now * static_cast<float>(detail::no_number);
  }

 private:
  double time_;
  index_t member_;
};

/// What a system's `react` returns.
enum class reaction { go_on, stop };

}  // namespace rhodes
