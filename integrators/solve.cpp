#include <rhodes/integrators/solve.hpp>

#include <rhodes/integrators/drivers/solver.hpp>
#include <rhodes/integrators/events/own_events.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

#include <array>
#include <limits>

namespace rhodes {

std::string_view name_of(path which) {
  constexpr std::array names{"auto", "odeint", "fused", "resident"};
  return names.at(static_cast<std::size_t>(which));
}

std::string_view name_of(ending how) {
  constexpr std::array names{"reached",           "event",          "steady",         "cancelled",
                             "not finite",        "step too small", "too many steps", "unstable",
                             "events accumulate", "unresolved",     "below atol",     "overdue"};
  return names.at(static_cast<std::size_t>(how));
}

namespace detail {
namespace {

template <real T>
renumbering<T> find_renumbering(rhs<T>& model, time_span span, const solve_options& options,
                                const run_plan<T>& chosen) {
  model_kernels<T>& kernels = kernels_of(model);
  const bool order_shows = listener_of(&model) != nullptr || !options.events.empty() ||
                           chosen.acting.any() || time_use_of(model).inputs_read_state ||
                           has_tolerance_per_value(model.layout(), options);
  if (chosen.steps_by.path != path::fused || order_shows || !chosen.method ||
      chosen.method->which == method::low_storage || chosen.method->symplectic != nullptr) {
    return {};
  }
  if (options.resume && options.resume->has("model/renumbered")) {
    return options.resume->number("model/renumbered") != 0
               ? kernels.renumbered(std::numeric_limits<index_t>::max())
               : renumbering<T>();
  }
  const auto& explicit_method = chosen.method->runge_kutta;
  if (!chosen.fixed || !explicit_method) return kernels.renumbered(tuning::adaptive_evaluations);
  const double steps = abs((span.end - span.start) / options.dt.value_or(1));
  return kernels.renumbered(static_cast<index_t>(steps) * explicit_method->solution_stages());
}

}  // namespace

template <real T>
void solve_on(const run_plan<T>& chosen, rhs<T>& model, view<T> x, time_span span,
              const solve_options& options, const observer<T>& observe,
              solve_statistics& statistics, checkpointer* checkpoints, index_t member,
              const save_taker<T>* taker) {
  check_span(span, options, chosen);
  bool is_renumbered = false;
  const auto part = checkpointer::add(checkpoints, "model", [&](const archive& ar) {
    serialize_parameters(ar, model);
    ar("renumbered", is_renumbered);
  });
  const renumbering<T> copy = find_renumbering(model, span, options, chosen);
  is_renumbered = copy.model != nullptr;
  const auto advance = [&](rhs<T>& worked, view<T> values, const observer<T>& sink) {
    solver<T> steps(worked, values, options, chosen, statistics, member);
    steps.checkpoint_with(checkpoints, copy.order);
    steps.advance(span, sink, is_renumbered ? nullptr : taker);
  };
  if (!is_renumbered) return advance(model, x, observe);

  const context& ctx = model.context();
  const buffer<T> ordered(ctx, x.size());
  const auto restore = [&](const T* values) {
    vector_ops<T>::reorder(ctx, copy.order, values, x, true);
  };
  const observer<T> in_users_order = [&](const snapshot<T>& saved) {
    restore(saved.values().data());
    observe({ctx, saved.time(), view<const T>(x.data(), x.size(), space_of(ctx))});
  };
  vector_ops<T>::reorder(ctx, copy.order, x.data(), ordered.values(), false);
  then_always([&] { advance(*copy.model, ordered.values(), observe ? in_users_order : observe); },
              [&] {
                restore(ordered.data());
                ctx.synchronize();
              });
  statistics.reason += ", and the nodes are renumbered";
}

template <real T>
solve_result<T> solve_view(rhs<T>& model, view<T> x, time_span span, const solve_options& options,
                           const observer<T>& observe, const stepping<T>* steps_by,
                           const save_taker<T>* taker) {
  // Options may hold a whole checkpoint, so they are copied only if need be.
  std::optional<solve_options> extended;
  if (!own_events_of(model).empty() || model.layout().is_split() ||
      !knots_to_stop_at(model).empty())
    extended = options_for(model, options);
  const solve_options& settings = extended ? *extended : options;
  solve_result<T> result;
  observer<T> sink = observe ? std::cref(observe) : observer<T>();
  if (!observe && (options.save_every || !options.save_at.empty())) {
    sink = [&result](const snapshot<T>& saved) {
      result.times.push_back(saved.time());
      result.states.push_back(saved.to_host());
    };
  }
  model.context().ranks().together([&] {
    model.check(x, "the state");
    const run_plan<T> chosen = plan(model, settings, steps_by);
    const auto checkpoints = make_checkpointer(model, span, settings, chosen, false);
    solve_on(chosen, model, x, span, settings, sink, result, checkpoints.get(), settings.member,
             taker);
  });
  return result;
}

#define RHODES_INSTANTIATE(T)                                                                   \
  template void solve_on(const run_plan<T>&, rhs<T>&, view<T>, time_span, const solve_options&, \
                         const observer<T>&, solve_statistics&, checkpointer*, index_t,         \
                         const save_taker<T>*);                                                 \
  template solve_result<T> solve_view(rhs<T>&, view<T>, time_span, const solve_options&,        \
                                      const observer<T>&, const stepping<T>*,                   \
                                      const save_taker<T>*)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);
#undef RHODES_INSTANTIATE

}  // namespace detail
}  // namespace rhodes
