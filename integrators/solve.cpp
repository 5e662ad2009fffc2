#include <rhodes/integrators/solve.hpp>

#include <rhodes/integrators/solver.hpp>
#include <rhodes/integrators/vector_ops.hpp>

#include <array>

namespace rhodes {

std::string_view name_of(path which) {
  constexpr std::array names{"auto", "odeint", "fused", "resident"};
  return names.at(static_cast<std::size_t>(which));
}

std::string_view name_of(ending how) {
  constexpr std::array names{"reached",        "event",      "steady",
                             "cancelled",      "not finite", "step too small",
                             "too many steps", "unstable",   "events accumulate"};
  return names.at(static_cast<std::size_t>(how));
}

namespace detail {
namespace {

template <real T>
renumbering<T> find_renumbering(rhs<T>& model, time_span span, const solve_options& options,
                                const route<T>& chosen) {
  auto* renumbers = dynamic_cast<renumbers_sites<T>*>(&model);
  const bool order_shows = listener_of(&model) != nullptr || !options.events.empty() ||
                           has_tolerance_per_value(model.layout(), options);
  if (renumbers == nullptr || chosen.way.path != path::fused || order_shows || !chosen.method ||
      chosen.method->which == method::low_storage || chosen.method->symplectic != nullptr) {
    return {};
  }
  const auto& explicit_method = chosen.method->runge_kutta;
  if (!chosen.fixed || !explicit_method) return renumbers->renumbered(tuning::adaptive_evaluations);
  const double steps = abs((span.end - span.start) / options.dt.value_or(1));
  return renumbers->renumbered(static_cast<index_t>(steps) * explicit_method->solution_stages());
}

}  // namespace

template <real T>
void solve_on(const route<T>& chosen, rhs<T>& model, view<T> x, time_span span,
              const solve_options& options, const observer<T>& observe,
              solve_statistics& statistics, index_t member) {
  check_span(span, options, chosen.fixed);
  const renumbering<T> copy = find_renumbering(model, span, options, chosen);
  if (copy.model == nullptr)
    return solver<T>(model, x, options, chosen, statistics, member).advance(span, observe);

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
  then_always(
      [&] {
        solver<T>(*copy.model, ordered.values(), options, chosen, statistics)
            .advance(span, observe ? in_users_order : observe);
      },
      [&] {
        restore(ordered.data());
        ctx.synchronize();
      });
  statistics.reason += ", and the nodes are renumbered";
}

template <real T>
solve_result<T> solve_view(rhs<T>& model, view<T> x, time_span span, const solve_options& options,
                           const observer<T>& observe, const stepping<T>* way) {
  model.check(x, "the state");
  solve_result<T> result;
  observer<T> sink = observe ? std::cref(observe) : observer<T>();
  if (!observe && (options.save_every || !options.save_at.empty())) {
    sink = [&result](const snapshot<T>& saved) {
      result.times.push_back(saved.time());
      result.states.push_back(saved.to_host());
    };
  }
  solve_on(choose_route(model, options, way), model, x, span, options, sink, result);
  return result;
}

#define RHODES_INSTANTIATE(T)                                                                \
  template void solve_on(const route<T>&, rhs<T>&, view<T>, time_span, const solve_options&, \
                         const observer<T>&, solve_statistics&, index_t);                    \
  template solve_result<T> solve_view(rhs<T>&, view<T>, time_span, const solve_options&,     \
                                      const observer<T>&, const stepping<T>*)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);

}  // namespace detail
}  // namespace rhodes
