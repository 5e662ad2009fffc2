#include <rhodes/integrators/plan.hpp>

#include <rhodes/integrators/drivers/tolerances.hpp>
#include <rhodes/integrators/events/event_set.hpp>
#include <rhodes/integrators/steppers/fast_stepping.hpp>
#include <rhodes/integrators/steppers/special_stepping.hpp>
#include <rhodes/integrators/sweep/batching.hpp>

#include <limits>

namespace rhodes::detail {
namespace {

void check_common(const solve_options& options) {
  if (options.dt) {
    require(*options.dt != 0, "the step dt is zero");
    require(is_finite(*options.dt), "the step dt is ", *options.dt, ", which is not finite");
  }
  for (const double stop : options.stop_at)
    require(is_finite(stop), "the time to stop at is ", stop, ", which is not finite");
  const double steady = options.steady.value_or(0);
  require(steady >= 0 && is_finite(steady), "steady must be finite and not negative, not ", steady);
}

template <real T>
void check_adaptive(const rhs<T>& model, const stepping<T>& steps_by,
                    const solve_options& options) {
  check_tolerances(model.layout().whole(), options, std::numeric_limits<T>::epsilon());
  require(options.min_step >= 0 && is_finite(options.min_step),
          "min_step must be finite and not negative, not ", options.min_step);
  const double max_step = options.max_step.value_or(infinity);
  require(max_step > 0 && max_step >= options.min_step,
          "max_step must be positive and at least min_step, not ", max_step);
  require(options.max_steps > 0, "max_steps must be positive, not ", options.max_steps);
  if (!steps_by.controls_itself) return;
  require(options.rtols.empty() && options.atols.empty() && options.angles.empty(), steps_by.name,
          " controls its own error, and takes no rtols, atols or angles");
  require(options.events.empty(), steps_by.name,
          " takes steps too long to find events in: use a method such as dop853");
}

// A kernel that takes one member at a time serves a sweep only if its path is asked for.
auto for_members(sweep_shape sweep, const solve_options& options, const auto& plan_of) {
  sweep.is_resident = options.path == path::resident;
  auto plan = plan_of(sweep);
  if (plan.possible || !sweep.is_resident || sweep.varies_links()) return plan;
  return plan_of({.members = 1, .is_resident = true});
}

template <real T>
resident_plan plan_fixed_runs(rhs<T>& model, const method_spec& used, const solve_options& options,
                              forces acting, const sweep_shape& sweep) {
  if (watches_steps(options)) return {.reason = "each step is watched"};
  if (acting.actions && !traits_of(model).acts_in_steps)
    return {.reason = "its bounds, events or shared noise take a launch of their own"};
  resident_plan plan = for_members(sweep, options, [&](const sweep_shape& some) {
    return kernels_of(model).plan_resident(*used.runge_kutta, acting.noise || acting.actions, some);
  });
  if (plan.possible && !options.fixed_step && used.error_order > 0)
    return {.reason = "only fixed steps run resident"};
  return plan;
}

// The low-storage method is chosen for its memory, and steps that are halved need their errors.
template <real T>
planned_trips<T> plan_trips(rhs<T>& model, const method_spec& used, const solve_options& options,
                            step_kind kind, bool is_noisy, const sweep_shape& sweep) {
  if (!used.runge_kutta || used.which == method::low_storage ||
      (kind == step_kind::adaptive && used.runge_kutta->is_blind_to_time()))
    return {};
  const layout& shape = model.layout();
  trip_request request = trips_of(*used.runge_kutta, kind);
  request.is_noisy = is_noisy;
  request.has_one_tolerance = options.rtols.empty() && options.atols.empty() &&
                              options.angles.empty() && shape.angles.empty() &&
                              shape.populations.empty();
  request.is_asked = options.path == path::resident;
  request.members = sweep.members;
  return kernels_of(model).plan_trips(*used.runge_kutta, request);
}

template <real T>
member_plan plan_kernel(rhs<T>& model, const method_spec& used, const solve_options& options,
                        const sweep_shape& sweep) {
  if (!options.events.empty()) return {.reason = "events are located between steps"};
  if (listener_of(&model) != nullptr) return {.reason = "the model listens to each step"};
  return for_members(sweep, options, [&](const sweep_shape& some) {
    return kernels_of(model).plan_members(used, some);
  });
}

template <real T>
void check_split(const rhs<T>& model, const run_plan<T>& chosen) {
  const layout& shape = model.layout();
  if (!shape.is_split()) return;
  if (!chosen.method) return;
  require_to_split(chosen.method->symplectic == nullptr ||
                       (shape.fields.size() % 2 == 0 && shape.link_fields.empty()),
                   "a symplectic solve whose positions and momenta are not fields of the nodes");
}

// Whatever takes a launch or more for each stage.
template <real T>
stepping<T> staged_stepping(const rhs<T>& model, const method_spec& used,
                            const solve_options& options) {
  if (used.runge_kutta) {
    stepping<T> steps_by = fused_stepping<T>(*used.runge_kutta);
    if (used.which == method::low_storage) steps_by.fixed = low_storage_maker<T>();
    steps_by.order = used.runge_kutta->order;
    return steps_by;
  }
  stepping<T> steps_by{
      .path = path::fused, .reason = used.name + " has no resident kernel", .order = 4};
  if (used.symplectic != nullptr) steps_by.fixed = symplectic_maker<T>(*used.symplectic);
  if (used.which == method::rkc) {
    steps_by.watched = steps_by.adaptive = rkc_maker<T>(options.fixed_step);
    steps_by.steps_members = true;
  }
  if (used.which == method::rosenbrock) {
    require_to_split(!model.layout().is_split(), "a solve by rosenbrock");
    require(model.size() <= max_values_for_rosenbrock,
            "rosenbrock factors a dense matrix, and takes at most ", max_values_for_rosenbrock,
            " values, not ", model.size(), ": try rkc");
    steps_by.watched = steps_by.adaptive = rosenbrock_maker<T>();
    steps_by.steps_members = true;
  }
  return steps_by;
}

template <real T>
stepping<T> through_odeint(const method_spec& used, const solve_options& options) {
  stepping<T> steps_by;
  if (used.which)
    steps_by =
        odeint_stepping<T>(*used.which, {options.rtol, options.atol.value_or(tolerance::usual)});
  require(steps_by.fixed || steps_by.adaptive, "the odeint path cannot be taken: Odeint lacks ",
          used.name);
  steps_by.reason =
      options.path == path::odeint ? "it was asked for" : "only Runge-Kutta methods are fused";
  return steps_by;
}

template <real T>
void choose_path(run_plan<T>& chosen, rhs<T>& model, const method_spec& used,
                 const solve_options& options, bool may_stay, const sweep_shape& sweep) {
  if (options.path == path::odeint || used.which == method::adams_bashforth_moulton ||
      used.which == method::bulirsch_stoer) {
    chosen.steps_by = through_odeint<T>(used, options);
    return;
  }
  // To plan a resident kernel may be to compile it, so nothing is asked in vain.
  const step_kind kind = !options.fixed_step && used.error_order > 0 ? step_kind::adaptive
                         : watches_steps(options)                    ? step_kind::watched
                                                                     : step_kind::fixed;
  const planned_trips<T> trips =
      may_stay && !chosen.acting.actions
          ? plan_trips(model, used, options, kind, chosen.acting.noise, sweep)
          : planned_trips<T>();
  if (trips.trips != nullptr) {
    chosen.steps_by = trip_stepping<T>(*used.runge_kutta, kind, trips);
    chosen.steps_by.order = used.runge_kutta->order;
    return;
  }
  const resident_plan runs = may_stay && used.runge_kutta
                                 ? plan_fixed_runs(model, used, options, chosen.acting, sweep)
                                 : resident_plan();
  const member_plan members = !may_stay || chosen.acting.any() || runs.possible
                                  ? member_plan()
                                  : plan_kernel(model, used, options, sweep);
  if (runs.possible) {
    chosen.steps_by = resident_stepping<T>(*used.runge_kutta, runs);
    chosen.members = runs.members;
  } else if (members.possible) {
    chosen.steps_by = {.path = path::resident, .reason = members.reason};
    chosen.in_kernel = true;
    chosen.members = members;
  } else {
    chosen.steps_by = staged_stepping(model, used, options);
    if (!runs.reason.empty()) chosen.steps_by.reason = runs.reason;
    if (!members.reason.empty()) chosen.steps_by.reason = members.reason;
    if (!trips.reason.empty()) chosen.steps_by.reason = trips.reason;
    if (!may_stay) chosen.steps_by.reason = "it was asked for";
  }
}

template <real T>
run_plan<T> plan_solve(rhs<T>& model, const solve_options& options, const stepping<T>* given,
                       bool may_stay, const sweep_shape& sweep) {
  check_common(options);
  require(options.member >= 0, "there is no member ", options.member);
  run_plan<T> chosen;
  if (given != nullptr) {
    chosen.acting = check_noise_and_delays(model, nullptr, options);
    chosen.steps_by = *given;
    chosen.fixed = options.fixed_step || !given->adaptive;
  } else {
    const method_spec& used = chosen.method.emplace(options.method, options.tableau);
    chosen.acting = check_noise_and_delays(model, &used, options);
    choose_path(chosen, model, used, options, may_stay && options.path != path::fused, sweep);
    chosen.steps_by.name = used.name;
    chosen.steps_by.error_order = used.error_order;
    chosen.fixed = options.fixed_step || used.error_order == 0;
  }
  check_split(model, chosen);
  const stepping<T>& steps_by = chosen.steps_by;
  require(options.path == path::automatic || options.path == steps_by.path, "the ",
          name_of(options.path), " path cannot be taken: ", steps_by.reason);
  require(chosen.in_kernel || !traits_of(model).needs_member_loop,
          "only the resident path sees the equations' own events and criterion. Use a method such "
          "as dopri5, and no other events or path: ",
          steps_by.reason);
  if (chosen.fixed) {
    require(steps_by.fixed || steps_by.watched || chosen.in_kernel, steps_by.name,
            " cannot take fixed steps");
    require(options.dt.has_value(), steps_by.name,
            " takes fixed steps here, so it needs a step dt");
  } else {
    check_adaptive(model, steps_by, options);
  }
  require(!steps_by.hides_history || !(options.on_checkpoint || options.resume),
          "this Odeint stepper remembers earlier steps, which no checkpoint can reach: name a "
          "method in the options");
  return chosen;
}

template <real T>
run_plan<T> plan_for(rhs<T>& model, const solve_options& options, const stepping<T>* given,
                     const sweep_shape& sweep) {
  if (sweep.members == 0) return plan_solve(model, options, given, true, {.members = 1});
  return plan_sweep<T>(model, options, sweep, [&](bool may_stay, const sweep_shape& some) {
    return plan_solve(model, options, given, may_stay, some);
  });
}

}  // namespace

template <real T>
run_plan<T> plan(rhs<T>& model, const solve_options& options, const stepping<T>* given,
                 const sweep_shape& sweep) {
  run_plan<T> fastest = plan_for(model, options, given, sweep);
  if (!options.resume || options.path != path::automatic) return fastest;
  solve_options as_before = options;
  for (const path each : {path::odeint, path::fused, path::resident}) {
    if (name_of(each) == options.resume->get<std::string>("settings/path")) as_before.path = each;
  }
  if (as_before.path == fastest.steps_by.path) return fastest;
  try {
    run_plan<T> same = plan_for(model, as_before, given, sweep);
    same.steps_by.reason = "the checkpoint's run took it";
    return same;
  } catch (const input_error&) {
    return fastest;
  }
}

template <real T>
void check_span(time_span span, const solve_options& options, const run_plan<T>& chosen) {
  require(is_finite(span.end - span.start), "the interval from ", span.start, " to ", span.end,
          " is not finite");
  const double dt = options.dt.value_or(1);
  require(dt > 0 || span.end <= span.start, "the step dt is negative, but the interval from ",
          span.start, " to ", span.end, " runs forwards");
  require(!chosen.acting.any() || span.end >= span.start, "with ", chosen.acting.name(),
          " time runs forwards, and not from ", span.start, " to ", span.end);
  require(!chosen.fixed || abs(dt) > 4 * time_slack(span.start, span.end),
          "the step dt = ", abs(dt), " is too small to advance the time between ", span.start,
          " and ", span.end);
}

template void check_span(time_span, const solve_options&, const run_plan<float>&);
template void check_span(time_span, const solve_options&, const run_plan<double>&);
template run_plan<float> plan(rhs<float>&, const solve_options&, const stepping<float>*,
                              const sweep_shape&);
template run_plan<double> plan(rhs<double>&, const solve_options&, const stepping<double>*,
                               const sweep_shape&);

}  // namespace rhodes::detail
