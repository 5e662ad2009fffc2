#include <rhodes/integrators/solve.hpp>

#include <rhodes/integrators/fast_stepping.hpp>
#include <rhodes/integrators/trajectory.hpp>
#include <rhodes/integrators/vector_ops.hpp>

#include <array>
#include <limits>

namespace rhodes {

std::string_view name_of(path which) {
  constexpr std::array names{"auto", "odeint", "fused", "resident"};
  return names.at(static_cast<std::size_t>(which));
}

namespace detail {
namespace {

void check_times(time_span span, const solve_options& options) {
  require(is_finite(span.end - span.start), "the interval from ", span.start, " to ", span.end,
          " is not finite");
  if (!options.dt) return;
  const double dt = *options.dt;
  require(dt != 0, "the step dt is zero");
  require(is_finite(dt), "the step dt is ", dt, ", which is not finite");
  require(dt > 0 || span.end <= span.start, "the step dt is negative, but the interval from ",
          span.start, " to ", span.end, " runs forwards");
}

template <real T>
void check_fixed(const stepping<T>& way, time_span span, const solve_options& options) {
  require(static_cast<bool>(way.fixed), way.name, " cannot take fixed steps");
  require(options.dt.has_value(), way.name, " takes fixed steps here, so it needs a step dt");
  const double dt = abs(options.dt.value_or(0));
  require(dt > 4 * time_slack(span.start, span.end), "the step dt = ", dt,
          " is too small to advance the time between ", span.start, " and ", span.end);
}

template <real T>
void check_adaptive(const solve_options& options) {
  const double rtol = options.rtol;
  const double atol = options.atol;
  require(rtol >= 0 && atol >= 0 && is_finite(rtol + atol) && rtol + atol > 0,
          "rtol and atol must be finite, not negative and not both zero; they are ", rtol, " and ",
          atol);
  const double finest = 2 * std::numeric_limits<T>::epsilon();
  require(rtol == 0 || rtol >= finest, "rtol = ", rtol, " is finer than ",
          std::is_same_v<T, float> ? "float can resolve: use double, or at least 3e-7"
                                   : "double can resolve: use at least 5e-16");
  require(options.min_step >= 0 && is_finite(options.min_step),
          "min_step must be finite and not negative, not ", options.min_step);
  const double max_step = options.max_step.value_or(infinity);
  require(max_step > 0 && max_step >= options.min_step,
          "max_step must be positive and at least min_step, not ", max_step);
  require(options.max_steps > 0, "max_steps must be positive, not ", options.max_steps);
}

template <real T>
resident_plan plan_resident(rhs<T>& model, const tableau& method, bool fixed) {
  const auto* resident = dynamic_cast<const stays_resident<T>*>(&model);
  const auto* marching = dynamic_cast<const marches<T>*>(&model);
  resident_plan plan{.reason = "the model has no resident kernel"};
  if (resident != nullptr) plan = resident->plan_resident(method);
  if (marching != nullptr) plan = marching->plan_march(method);
  if (plan.possible && !fixed) return {.reason = "only fixed steps run resident"};
  return plan;
}

template <real T>
stepping<T> fastest_stepping(rhs<T>& model, const solve_options& options) {
  const tableau* method = tableau_of(options.method);
  if (method == nullptr || options.path == path::odeint) {
    stepping<T> way = odeint_stepping<T>(options.method, {options.rtol, options.atol});
    way.reason = method == nullptr ? "only Runge-Kutta methods are fused" : "it was asked for";
    return way;
  }
  const resident_plan plan =
      plan_resident(model, *method, options.fixed_step || method->error_order == 0);
  if (plan.possible && options.path != path::fused) return resident_stepping<T>(*method, plan);
  stepping<T> way = fused_stepping<T>(*method);
  way.reason = plan.possible ? "it was asked for" : plan.reason;
  return way;
}

template <real T>
stepping<T> choose_stepping(rhs<T>& model, const solve_options& options) {
  const std::string_view name = name_of(options.method);
  stepping<T> way = fastest_stepping(model, options);
  way.name = name;
  return way;
}

// The stepper is made first, so that a solve that does not fit stops before its first save.
template <real T>
void integrate(trajectory<T>& run, const stepping<T>& way, bool fixed,
               const stability_watch& watch) {
  const auto save_now = [&run] {
    while (const auto t = run.saves.due_by(run.time())) run.save(*t, run.current());
  };
  if (fixed) {
    const auto method = way.fixed(run.f);
    save_now();
    run_fixed(run, *method, watch);
  } else {
    const auto method = way.adaptive(run.f, {run.options.rtol, run.options.atol});
    save_now();
    if (run.time() != run.span.end) run_adaptive(run, *method);
  }
  while (const auto t = run.saves.due_by(run.span.end)) run.save(*t, run.current());
}

// Runs `work` and then `last`, also if `work` throws.
void then_always(const auto& work, const auto& last) {
  try {
    work();
  } catch (...) {
    last();
    throw;
  }
  last();
}

template <real T>
renumbering<T> find_renumbering(rhs<T>& model, time_span span, const solve_options& options,
                                path chosen, bool fixed) {
  auto* renumbers = dynamic_cast<renumbers_sites<T>*>(&model);
  // A listener would be shown the state in the wrong order.
  if (renumbers == nullptr || chosen != path::fused || listener_of(&model) != nullptr) {
    return {};
  }
  if (!fixed) return renumbers->renumbered(tuning::adaptive_evaluations);
  const double steps = abs((span.end - span.start) / options.dt.value_or(1));
  return renumbers->renumbered(static_cast<index_t>(steps) *
                               tableau_of(options.method)->solution_stages());
}

}  // namespace

template <real T>
solve_result<T> solve_view(rhs<T>& model, view<T> x, time_span span, const solve_options& options,
                           const observer<T>& observe, const stepping<T>* way) {
  model.check(x, "the state");
  check_times(span, options);
  const stepping<T> chosen = way != nullptr ? *way : choose_stepping(model, options);
  require(options.path == path::automatic || options.path == chosen.path, "the ",
          name_of(options.path), " path cannot be taken: ", chosen.reason);
  const bool fixed = options.fixed_step || !chosen.adaptive;
  if (fixed)
    check_fixed(chosen, span, options);
  else
    check_adaptive<T>(options);
  const double largest = vector_norms<T>::max_norm(model.context(), x);
  require(is_finite(largest), "the starting state has a value that is not finite");

  solve_result<T> result;
  result.path = chosen.path;
  result.reason = chosen.reason;
  observer<T> sink = observe ? std::cref(observe) : observer<T>();
  if (!observe && (options.save_every || !options.save_at.empty())) {
    sink = [&result](const snapshot<T>& saved) {
      result.times.push_back(saved.time());
      result.states.push_back(saved.to_host());
    };
  }
  const auto run_on = [&](rhs<T>& system, view<T> values, const observer<T>& told) {
    trajectory<T> run({&system, &result.evaluations}, values, span, options, told, result);
    then_always(
        [&] { integrate(run, chosen, fixed, {way == nullptr && obeys_guard(&model), largest}); },
        [&] { run.settle(); });
  };
  const renumbering<T> copy = way == nullptr
                                  ? find_renumbering(model, span, options, chosen.path, fixed)
                                  : renumbering<T>();
  if (copy.model == nullptr) {
    run_on(model, x, sink);
    return result;
  }

  result.reason += ", and the nodes are renumbered";
  const context& ctx = model.context();
  const buffer<T> ordered(ctx, x.size());
  const auto restore = [&](const T* values) {
    vector_ops<T>::reorder(ctx, copy.order, values, x, true);
  };
  const observer<T> in_users_order = [&](const snapshot<T>& saved) {
    restore(saved.values().data());
    sink({ctx, saved.time(), view<const T>(x.data(), x.size(), space_of(ctx))});
  };
  vector_ops<T>::reorder(ctx, copy.order, x.data(), ordered.values(), false);
  then_always([&] { run_on(*copy.model, ordered.values(), sink ? in_users_order : sink); },
              [&] {
                restore(ordered.data());
                ctx.synchronize();
              });
  return result;
}

template solve_result<float> solve_view(rhs<float>&, view<float>, time_span, const solve_options&,
                                        const observer<float>&, const stepping<float>*);
template solve_result<double> solve_view(rhs<double>&, view<double>, time_span,
                                         const solve_options&, const observer<double>&,
                                         const stepping<double>*);

}  // namespace detail
}  // namespace rhodes
