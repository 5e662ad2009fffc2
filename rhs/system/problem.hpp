// The one place where a system's equations are called.
#pragma once

#include <rhodes/core/dual.hpp>
#include <rhodes/core/fields.hpp>
#include <rhodes/methods/crossing.hpp>
#include <rhodes/methods/inputs.hpp>
#include <rhodes/rhs/amplitude.hpp>
#include <rhodes/rhs/system/site.hpp>

namespace rhodes::detail {

template <class Equations>
RHODES_FN constexpr int system_size() {
  if constexpr (requires { Equations::variables; })
    return sizeof(Equations::variables) / sizeof(const char*);
  else if constexpr (requires { Equations::size; })
    return Equations::size;
  else
    return 1;
}

template <class Equations, class S>
using system_value = scalar_or_vec<S, system_size<Equations>()>;

template <class Equations, class T>
RHODES_FN constexpr int count_events() {
  if constexpr (requires { Equations::events; })
    return sizeof(Equations::events) / sizeof(Equations::events[0]);
  else {
    static_assert(
        !requires(Equations all, system_value<Equations, T> x, system_site site) {
          all.event(x, site);
        }, "equations with `event` need `static constexpr rhodes::crossing events[]`");
    return 0;
  }
}

/// Whether `derivative` takes dual numbers.
template <class Equations, class T>
RHODES_FN constexpr bool takes_duals() {
  if constexpr (requires { Equations::differentiable; })
    return Equations::differentiable;
  else
    return requires(Equations all, system_value<Equations, dual<T>> x, system_site site) {
      all.derivative(x, site);
    };
}

/// A member, all in one thread, as `member_loop` wants it.
template <class Equations, class T>
struct system_problem {
  using scalar = T;
  using value = system_value<Equations, T>;
  static constexpr int n = width<value>;
  static constexpr int events = count_events<Equations, T>();
  static constexpr noise_kind noise = noise_kind_of<Equations, T, value, system_site>();
  static constexpr bool has_criterion =
      requires(Equations all, value x, system_site site) { all.steady(x, x, site); };
  static constexpr bool may_coast = events == 0 && !has_criterion;
  static constexpr bool is_shared = false;
  static constexpr bool has_inputs = detail::has_inputs<Equations>;
  static constexpr bool bounds_events = requires { Equations::bounds_events; };

  template <class Value>
  [[nodiscard]] RHODES_INLINE Value f(const Value& x, double t) const {
    return equations.derivative(x, system_site(t, member));
  }

  [[nodiscard]] RHODES_INLINE value amplitude(const value& x, double t) const {
    return amplitude_at<T>(equations, x, system_site(t, member));
  }

  /// df/dx_j.
  [[nodiscard]] RHODES_INLINE value column(value x, double t, int j) const {
    system_value<Equations, dual<T>> seeded;
    RHODES_UNROLL
    for (int i = 0; i < n; ++i) part(seeded, i) = {part(x, i), i == j ? T(1) : T(0)};
    auto dxdt = f(seeded, t);
    RHODES_UNROLL
    for (int i = 0; i < n; ++i) {
      // An infinite entry, as of a root at zero, would freeze its variable with no sign of error.
      const T entry = part(dxdt, i).derivative;
      part(x, i) = is_finite(entry) ? entry : 0;
    }
    return x;
  }

  // Once this is unrolled, the compiler shares the values between the columns.
  RHODES_INLINE void jacobian(const value& x, double t, T (&rows)[n][n]) const {
    RHODES_UNROLL
    for (int j = 0; j < n; ++j) {
      value found = column(x, t, j);
      RHODES_UNROLL
      for (int i = 0; i < n; ++i) rows[i][j] = part(found, i);
    }
  }

  [[nodiscard]] RHODES_INLINE auto event_values(const value& x, double t) const {
    static_assert(!stl::is_same_v<decltype(equations.event(x, system_site(t, member))), bool>,
                  "`event` returns a number that changes sign, and not a bool");
    scalar_or_vec<T, events> given = equations.event(x, system_site(t, member));
    vec<T, events> all;
    for (int e = 0; e < events; ++e) all[e] = part(given, e);
    return all;
  }

  // Device code may read a static array only at a constant index.
  template <int E = 0>
  [[nodiscard]] RHODES_INLINE static trigger trigger_of(int e) {
    constexpr trigger wanted = Equations::events[E];
    if constexpr (E + 1 < events) {
      if (e != E) return trigger_of<E + 1>(e);
    }
    return wanted;
  }

  [[nodiscard]] RHODES_INLINE double next_time(int e, double t, double direction) const {
    if constexpr (requires { equations.next_time(e, t, direction); })
      return equations.next_time(e, t, direction);
    else
      return no_number;
  }

  [[nodiscard]] RHODES_INLINE bool may_hide(int e, const value& from, const value& to,
                                            const time_grid& step) const {
    if constexpr (bounds_events)
      return equations.template may_hide<T>(e, from, to, step.origin, step.end);
    else
      return false;
  }

  [[nodiscard]] RHODES_INLINE input_window look_ahead(const value& x,
                                                      const input_query& query) const {
    input_window found = equations.shared_inputs(query);
    if constexpr (Equations::input_sites != at_no_site)
      found += equations.template site_inputs<T>(x, system_site(0, member), query);
    return found;
  }

  RHODES_INLINE bool react(int e, value& x, double t) {
    if constexpr (
        requires { &Equations::react; } ||
        requires { equations.react(e, x, system_site(t, member)); })
      return equations.react(e, x, system_site(t, member)) == reaction::go_on;
    else
      return true;
  }

  [[nodiscard]] RHODES_INLINE bool is_steady(const value& x, const value& dxdt, double t) const {
    if constexpr (has_criterion)
      return equations.steady(x, dxdt, system_site(t, member));
    else
      return true;
  }

  RHODES_INLINE static int place(int k) { return k; }
  RHODES_INLINE static index_t sites() { return 1; }
  template <class Sum>
  RHODES_INLINE static Sum total(const Sum& sum) {
    return sum;
  }
  RHODES_INLINE static bool stores() { return true; }
  RHODES_INLINE static bool leads() { return true; }

  Equations equations;
  index_t member;
};

}  // namespace rhodes::detail
