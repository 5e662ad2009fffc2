#pragma once

#include <rhodes/rhs/symbolic/tracer.hpp>
#include <rhodes/rhs/system/compile.hpp>

namespace rhodes::detail::symbolic {

struct traced_system_site : traced_site {
  using traced_site::traced_site;

  /// What a variable, or a function of variables, was `delay` ago.
  [[nodiscard]] traced past(const traced& value, const traced& delay) const {
    return owner_->earlier(value, delay);
  }

  template <bool IsKnown = false>
  [[nodiscard]] index_t member() const {
    static_assert(IsKnown, "site.member() cannot be traced: sweep a parameter in its place");
    return 0;
  }
};

/// `react` runs once for each event, and what it leaves different is the event's action.
template <template <class> class Equations, class Value>
void trace_events(tracing<Equations>& trace, const Value& state, const traced_system_site& site) {
  using type = Equations<traced>;
  constexpr int count = count_events<type, traced>();
  static_assert(count <= max_equation_events, "a system has at most 16 events");
  const scalar_or_vec<traced, count> functions = trace.equations.event(state, site);
  for (int e = 0; e < count; ++e) {
    written_event made{.function = trace.terms_of(functions)[e], .how = type::events[e]};
    const auto note = [&](symbol name, const traced& now) {
      const id value = trace.terms_of(now)[0];
      if (value != trace.model().all.name(name)) made.changes.emplace_back(name, value);
    };
    type changed = trace.equations;
    Value after = state;
    if constexpr (requires { &type::react; } || requires { changed.react(e, after, site); })
      made.how.stops = changed.react(e, after, site) == reaction::stop;
    for (int k = 0; k < width<Value>; ++k) note({role::variable, k}, part(after, k));
    int number = 0;
    trace.for_each_parameter(changed, [&]<class Member>([[maybe_unused]] const Member& now) {
      if constexpr (std::is_same_v<Member, traced>) note({role::parameter, number}, now);
      ++number;
    });
    require(made.how.kind != trigger::form::schedule, "a scheduled event cannot be traced; ",
            RHODES_OR_UNTRACED);
    trace.model().events.push_back(made);
  }
}

template <template <class> class Equations, real T>
system_program<T> trace_system(const context& ctx, const Equations<double>& given) {
  using type = Equations<traced>;
  using value = system_value<type, traced>;
  static_assert(
      !requires(type all, value x, traced_system_site site) { all.steady(x, x, site); },
      "`steady` cannot be traced; " RHODES_OR_UNTRACED);
  tracing<Equations> trace(family::system, given);
  const auto state = trace.template names<value>(role::variable);
  const traced_system_site site(trace);
  const value derivatives = trace.equations.derivative(state, site);
  trace.model().variables =
      tracer::variables(std::vector<std::string>(width<value>), trace.terms_of(derivatives));
  trace.trace_noise(state, site);
  if constexpr (count_events<type, traced>() > 0) trace_events(trace, state, site);
  trace.require_only_in_derivatives(roles(role::delayed), "`past`");

  system_program<T> program = system_program_of<T>(trace.model(), jit_modules::lasting(), ctx);
  trace.adopt(program.equations);
  program.longest_delay = [kept = trace.shared(), find = program.longest_delay](
                              const parameter_store<T>& named) { return find(named); };
  program.shape = layout_of_system<type>(program.equations);
  return program;
}

}  // namespace rhodes::detail::symbolic
