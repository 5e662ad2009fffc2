// The one place where the `after_step`, `bounded` and `shared_noise` of a struct of equations are
// found and called, for every family.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/methods/stage.hpp>
#include <rhodes/methods/step_actions.hpp>

namespace rhodes {

/// The last argument of `shared_noise`: dW/dt of further Wiener processes, numbered from 0.
template <real T>
class wiener_processes {
 public:
  /// A state has `values` values, of which the site's first is at `site`.
  RHODES_INLINE wiener_processes(const detail::step_noise<T>& noise, index_t step, int stage,
                                 index_t member, index_t values, index_t site)
      : noise_(noise),
        where_(noise.at(step, member)),
        stage_(stage),
        values_(values),
        site_(site) {}

  /// Each site has its own.
  [[nodiscard]] RHODES_INLINE T at_site(int k) const { return drawn(2 * k + 1, site_); }
  /// All sites have the same.
  [[nodiscard]] RHODES_INLINE T everywhere(int k) const { return drawn(2 * k + 2, 0); }

 private:
  [[nodiscard]] RHODES_INLINE T drawn(int block, index_t site) const {
    return noise_.increment(stage_, noise_.draw(where_, block * values_ + site));
  }

  const detail::step_noise<T>& noise_;
  detail::noise_address where_;
  int stage_;
  index_t values_;
  index_t site_;
};

namespace detail {

template <class Equations, class T, class Value, class Site>
RHODES_FN constexpr action_traits actions_of() {
  action_traits found;
  found.has_bounds = requires(const Equations& all, Value x, Site site) { all.bounded(x, site); };
  found.shares_noise = requires(const Equations& all, Value x, Site site, wiener_processes<T> dw) {
    all.shared_noise(x, site, dw);
  };
  if constexpr (requires { Equations::step_events; })
    found.events = Equations::step_events;
  else
    found.events = requires(const Equations& all, Value x, Site site) { all.after_step(x, site); };
  return found;
}

template <class Equations, class Value, class Site>
RHODES_INLINE void keep_within_bounds(const Equations& equations, Value& x, const Site& site) {
  if constexpr (requires { equations.bounded(x, site); }) x = equations.bounded(x, site);
}

/// Returns a bit for each event that took place.
template <class Equations, class Value, class Site>
RHODES_INLINE unsigned end_step_at(const Equations& equations, Value& x, const Site& site,
                                   bool tests_events) {
  keep_within_bounds(equations, x, site);
  if constexpr (requires { equations.after_step(x, site); }) {
    if (!tests_events) return 0;
    const unsigned fired = equations.after_step(x, site);
    keep_within_bounds(equations, x, site);
    return fired;
  }
  return 0;
}

/// Where a site's values are in a state.
struct site_place {
  index_t first;
  index_t stride;
  index_t state_size;
};

/// What shared noise adds to a site's derivative.
template <class Equations, class T, class Value, class Site>
RHODES_INLINE Value shared_noise_at(const Equations& equations, const Value& x, const Site& site,
                                    const step_noise<T>& noise, index_t step, int stage,
                                    index_t member, site_place at) {
  Value added{};
  if constexpr (actions_of<Equations, T, Value, Site>().shares_noise) {
    added = equations.shared_noise(
        x, site, wiener_processes<T>(noise, step, stage, member, at.state_size, at.first));
    RHODES_UNROLL
    for (int k = 0; k < width<Value>; ++k)
      part(added, k) *= noise.factor(at.first + k * at.stride, member);
  }
  return added;
}

enum class action_task {
  bound,       ///< The states at `next.out`.
  end_step,    ///< Of those, at the stage's time.
  share_noise  ///< Add it to the sums of the stage, which has been run.
};

template <class T>
struct action_work {
  action_task task;
  stage<T> work;
  step_actions actions{};

  [[nodiscard]] RHODES_INLINE T* state_of(index_t member) const {
    return work.next.out + member * work.members.size;
  }
  /// Among the batch of `actions`, of which the stage may have only a part.
  [[nodiscard]] RHODES_INLINE index_t place_of(index_t member) const {
    const member_equations& own = work.members.equations;
    return own.first != nullptr ? own.first_member - actions.first_member + member : 0;
  }
};

/// Does the task at one site. For the end of a step it calls `changed(x)` with the new values, and
/// returns the events.
template <class Value, class Equations, class T, class Site, class Changed>
RHODES_INLINE unsigned act_at(const action_work<T>& job, const Equations& equations,
                              const Site& site, index_t member, site_place at,
                              const Changed& changed) {
  const stage<T>& work = job.work;
  if (job.task == action_task::share_noise) {
    const auto own = load_fields<Value>(work.input_of(member) + at.first, at.stride, 0);
    Value added = shared_noise_at(equations, own, site, work.forced.noise, work.guard.step(),
                                  work.number, member, at);
    const auto add_to = [&](T* sum, T weight) {
      for (int k = 0; sum != nullptr && k < width<Value>; ++k)
        sum[member * work.members.size + at.first + k * at.stride] += weight * part(added, k);
    };
    add_to(work.next.out, work.next.dxdt_weight);
    add_to(work.extra.out, work.extra.dxdt_weight);
    add_to(work.dxdt, 1);
    return 0;
  }
  T* const first = job.state_of(member) + at.first;
  auto x = load_fields<Value>(first, at.stride, 0);
  const unsigned fired = end_step_at(equations, x, site, job.actions.tests_events);
  if (fired != 0 || actions_of<Equations, T, Value, Site>().has_bounds)
    store_fields(first, at.stride, 0, x);
  if (job.task == action_task::bound) return 0;
  if (fired != 0) job.actions.log(work.guard.step(), job.place_of(member), at.first, fired);
  changed(x);
  return fired;
}

}  // namespace detail
}  // namespace rhodes
