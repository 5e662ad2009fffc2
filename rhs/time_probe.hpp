// Whether a struct of equations mentions the time. A trial evaluation would miss a branch that it
// does not take, so the equations are only instantiated, with a site whose `time()` leaves a mark.
#pragma once

#include <rhodes/core/compiler.hpp>

/// The rest of a lambda that cannot be called unless its expression is valid.
#define RHODES_RETURNS(...) \
  ->decltype(__VA_ARGS__) { return __VA_ARGS__; }

namespace rhodes::detail {

template <class Equations>
class time_mark {
 public:
  /// Merely compiling a call to this sets the mark, before `main` starts.
  RHODES_FN static double leave() {
#ifndef __CUDA_ARCH__
    static_cast<void>(&setter);
#endif
    return 0;
  }
  static bool is_set() { return mark; }

 private:
  static inline bool mark = false;
  static inline const bool setter = (mark = true);
};

/// What a site of any family offers. Handing it on as a real `Site` counts as reading the time.
template <class Equations, class T, class Site>
struct time_probe_site {
  [[nodiscard]] RHODES_FN double time() const { return time_mark<Equations>::leave(); }
  RHODES_FN operator const Site&() const {
    time_mark<Equations>::leave();
    return *real_site;
  }

  [[nodiscard]] RHODES_FN index_t member() const { return 0; }
  [[nodiscard]] RHODES_FN int id() const { return 0; }
  [[nodiscard]] RHODES_FN int degree() const { return 0; }
  [[nodiscard]] RHODES_FN int source() const { return 0; }
  [[nodiscard]] RHODES_FN int target() const { return 0; }
  [[nodiscard]] RHODES_FN double delay() const { return 0; }
  [[nodiscard]] RHODES_FN T weight() const { return 0; }
  [[nodiscard]] RHODES_FN T own(const auto& /*parameter*/) const { return 0; }
  [[nodiscard]] RHODES_FN T other(const auto& /*parameter*/) const { return 0; }
  RHODES_FN T operator[](const auto& /*parameter*/) const { return 0; }

  const Site* real_site = nullptr;
};

/// `calls(site)` passes the site to a function of the equations, by `RHODES_RETURNS`. It is
/// compiled, and never run.
template <class Equations, class T, class Site, class Calls>
bool mentions_time(const Calls& /*calls*/) {
  using probe = time_probe_site<Equations, T, Site>;
  if constexpr (requires(const Calls& calls) { calls(probe{}); }) {
    static_cast<void>(&Calls::template operator()<probe>);
    return time_mark<Equations>::is_set();
  } else {
    return true;
  }
}

}  // namespace rhodes::detail
