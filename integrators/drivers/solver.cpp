#include <rhodes/integrators/drivers/solver.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/checkpoint/identity.hpp>
#include <rhodes/integrators/checks/stability.hpp>
#include <rhodes/integrators/steppers/special_stepping.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/methods/coefficients.hpp>
#include <rhodes/methods/rosenbrock.hpp>
#include <rhodes/methods/stability_region.hpp>
#include <rhodes/rhs/forced.hpp>

namespace rhodes::detail {
namespace {

// Of an attempt in a member's kernel, whose last derivative is the next one's first.
index_t evaluations_per_attempt(const method_spec& method) {
  if (method.symplectic != nullptr) return method.symplectic->stages - 1;
  if (!method.runge_kutta) return rosenbrock_tableau::stages + 2;
  return with_fsal(*method.runge_kutta).stages - 1;
}

}  // namespace

template <real T>
solver<T>::solver(rhs<T>& model, view<T> x, const solve_options& options, const run_plan<T>& chosen,
                  solve_statistics& statistics, index_t member)
    : plan_(chosen),
      number_(member),
      run_(model, x, options, chosen.method ? &*chosen.method : nullptr, statistics) {
  const stepping<T>& steps_by = chosen.steps_by;
  statistics.path = steps_by.path;
  statistics.reason = steps_by.reason;
  if (!chosen.fixed) tolerances_ = {model.context(), model.layout(), options, has_sites(model)};
  const tolerance& allowed = tolerances_.allowed();
  if (chosen.acting.any()) {
    run_.f.forced = &forced_.emplace(model, *run_.method->runge_kutta, options, chosen.acting,
                                     longest_delay_of(model).value_or(0));
    run_.f.forced->open(1, member, {options.member});
  }
  if (chosen.in_kernel)
    in_kernel_ = std::make_unique<member_batch<T>>(model, chosen, options, allowed, 1);
  else if (chosen.fixed && steps_by.fixed && !watches_steps(options))
    in_runs_ = steps_by.fixed(run_.f);
  else
    one_by_one_ = std::make_unique<adaptive_loop<T>>(run_, steps_by, chosen.fixed, allowed, member);
}

template <real T>
void solver<T>::checkpoint_with(checkpointer* checkpoints, view<const int> order) {
  run_.checkpoints = checkpoints;
  order_ = order;
  if (checkpoints != nullptr && in_kernel_ && traits_of(*run_.f.model).event_bytes > 0) {
    rhs<T>& model = *run_.f.model;
    equations_.emplace(model.context(), own_equations(), 1, store_of(model)->bytes());
  }
}

template <real T>
step_driver& solver<T>::driver() {
  if (in_runs_) return so_far_.driver;
  if (one_by_one_) return one_by_one_->members()[0].driver;
  if (!member_) member_.emplace();
  return member_->driver;
}

// The trajectory and the driver mean the same on every path, so a run can resume on another.
template <real T>
void solver<T>::serialize(const archive& ar) {
  run_.serialize(ar);
  step_driver& steps = driver();
  steps.t = run_.time();
  steps.steps = run_.statistics.steps;
  ar.record("driver", steps, driver_fields);
  if (in_kernel_) interval_start_ = in_kernel_->place().interval_start;
  ar("leg_start", interval_start_);
  if (forced_) forced_->serialize(ar);

  const archive own = ar.lenient();
  if (in_runs_) {
    so_far_.serialize(own);
    in_runs_->serialize(own);
  }
  if (one_by_one_) one_by_one_->serialize(own);
  if (member_) serialize_member(own, *member_);
}

template <real T>
void solver<T>::serialize_member(const archive& ar, member_state& member) {
  bool knows_dxdt = in_kernel_->holds_dxdt(member);
  serialize_dxdt(ar, knows_dxdt, in_kernel_->derivatives());
  bool was_changed = member.knows_dxdt < 0;
  ar("was_changed", was_changed);
  in_kernel_->serialize_memory(ar, 1);
  if (!ar.reads()) ar("has_scales", member.has_scales);
  if (equations_) equations_->serialize(ar);
  if (!ar.reads()) return;
  member.knows_dxdt = knows_dxdt ? 1 : was_changed ? -1 : 0;
  member.has_scales = 1;
  ar("has_scales", member.has_scales);
  member.saves = run_.saves.made();
  parameter_store<T>& store = *store_of(*run_.f.model);
  if (equations_) store.overwrite(store.equations());
}

template <real T>
void solver<T>::advance(time_span span, const observer<T>& observe, const save_taker<T>* taker) {
  check_span(span, run_.options, plan_);
  if (const parameter_store<T>* named = store_of(*run_.f.model))
    named->require_cover(span.start, span.end);
  if (forced_) forced_->check_stops(span);
  run_.begin(span, observe, taker);
  const auto part = checkpointer::add(run_.checkpoints, "solve", [this](const archive& ar) {
    const auto& own = run_.f.model->layout().part;
    serialize(ar.ordered(order_).split(own ? &own->values : nullptr));
    if (order_.size() == 0)
      serialize_response<T>(ar, *run_.f.model, run_.current(), run_.time(), run_.options);
  });
  model_kernels<T>& kernels = kernels_of(*run_.f.model);
  kernels.number_member(number_);
  then_always([&] { run_on(span, part.was_restored); },
              [&] {
                kernels.number_member(0);
                run_.settle();
              });
}

template <real T>
void solver<T>::run_on(time_span span, bool resumes) {
  const double largest = vector_norms<T>::max_norm(run_.f.context(), run_.current());
  require(is_finite(largest), "the starting state has a value that is not finite");
  if (!resumes) enforce_bounds(*run_.f.model, run_.current().data());
  const bool is_symplectic = run_.method != nullptr && run_.method->symplectic != nullptr;
  if (is_symplectic)
    require_separable<T>(*run_.f.model, run_.current(), span.start, run_.method->name);
  if (in_kernel_)
    run_kernel(span, resumes);
  else
    take_intervals(span, largest, resumes);
  if (is_symplectic)
    require_separable<T>(*run_.f.model, run_.current(), run_.time(), run_.method->name);
  if (run_.is_paused()) return run_.make_checkpoint(false);
  // An integrator's short calls are checked together.
  if (const index_t steps = run_.statistics.steps;
      plan_.fixed && 2 * steps >= 3 * resolved_steps_) {
    run_.check_resolution(direction_of(span) * abs(run_.options.dt.value_or(0)), steps, true);
    resolved_steps_ = steps;
  }
  if (run_.goes_on()) {
    run_.statistics.time = span.end;
    run_.save_current();
  } else {
    run_.save_early_end();
  }
  if (run_.checkpoints != nullptr && !run_.checkpoints->is_sweep()) run_.make_checkpoint(true);
}

template <real T>
void solver<T>::take_intervals(time_span span, double largest, bool resumes) {
  solve_statistics& counts = run_.statistics;
  const index_t attempts = counts.steps + counts.rejections;
  std::vector<step_limits> intervals = intervals_of(
      span, run_.options, plan_.fixed, plan_.steps_by.error_order, resumes ? 0 : attempts);
  if (resumes) {
    skip_to_interval(intervals, interval_start_);
    fit_to_interval(driver(), intervals.front(), run_.checkpoints->had_ended_at(driver().t));
  }
  for (const step_limits& interval : intervals) {
    if (!run_.goes_on()) break;
    const bool is_begun = std::exchange(resumes, false) && attempts > 0;
    if (is_begun && driver().t == interval.end) continue;
    interval_start_ = interval.start;
    if (!is_begun) {
      counts.time = interval.start;
      run_.save_current();
    }
    if (in_runs_) {
      if (!is_begun) {
        so_far_ = {.driver = {.size = interval.fixed,
                              .origin = interval.start,
                              .origin_step = counts.steps},
                   .checked_at = so_far_.checked_at};
        run_.inputs.forget();
      }
      if (forced_) forced_->count_from(so_far_.driver.origin);
      // A history is of no use after a step of another size.
      if (so_far_.driver.origin == counts.time) in_runs_->forget_dxdt();
      run_fixed(run_, *in_runs_, interval, {checks_stability(), largest}, so_far_);
      continue;
    }
    take_one_by_one(interval, is_begun);
  }
  if (one_by_one_ && one_by_one_->loops_in_graph())
    counts.reason = plan_.steps_by.reason + ", and the steps loop in a graph";
}

template <real T>
void solver<T>::take_one_by_one(const step_limits& interval, bool is_begun) {
  one_by_one_->finish(interval, is_begun);
  if (interval.start != interval.end && !interval.has_more() && !run_.is_paused())
    check_stability_at(interval);
}

template <real T>
bool solver<T>::checks_stability() const {
  return plan_.fixed && run_.method != nullptr && has_stability_limit(*run_.method);
}

template <real T>
void solver<T>::check_stability_at(const step_limits& interval) {
  if (!checks_stability()) return;
  check_stability(run_,
                  interval.direction * min(interval.fixed, abs(interval.last - interval.start)),
                  scrutiny::glance, {});
}

template <real T>
member_equations solver<T>::own_equations() const {
  return member_axis().equations_or(store_of(*run_.f.model)->equations(), number_);
}

template <real T>
member_state solver<T>::look_at_member() {
  const member_state now = run_.f.context().to_host(in_kernel_->states()).front();
  solve_statistics& counts = run_.statistics;
  counts.evaluations += (now.driver.attempts() - counts.steps - counts.rejections) *
                        evaluations_per_attempt(*run_.method);
  counts.steps = now.driver.steps;
  counts.rejections = now.driver.rejections;
  counts.time = now.driver.t;
  member_ = now;
  return now;
}

template <real T>
void solver<T>::hand_over(const saved_window<T>& window, std::span<const double> times) {
  const context& ctx = run_.f.context();
  const index_t made = min(look_at_member().saves - window.first_save, window.slots);
  const view<const T> all(window.saved, max(made, 0) * window.size, space_of(ctx));
  const bool is_sound = vector_norms<T>::all_finite(ctx, all);
  for (index_t slot = 0; slot < made; ++slot) {
    const view<const T> saved = all.part(slot * window.size, window.size);
    if (!is_sound && !vector_norms<T>::all_finite(ctx, saved)) {
      run_.fail(ending::not_finite,
                text("the save for t = ", times[slot], " is not finite, so the solve stopped"),
                "Try tighter tolerances or a max_step");
    }
    run_.save(times[slot], saved);
  }
}

template <real T>
void solver<T>::run_kernel(time_span span, bool resumes) {
  const context& ctx = run_.f.context();
  rhs<T>& model = *run_.f.model;
  const step_limits limits = intervals_of(span, run_.options, plan_.fixed, 0).front();
  batch_task<T> task{1, own_equations(), run_.current().data(), span, run_.saves};
  task.log = &run_.statistics.events;
  task.take_saves = [this](const saved_window<T>& window, auto times) { hand_over(window, times); };
  step_review<T> review;
  step_driver driver{.t = span.start};
  if (member_) {
    if (!resumes) member_->driver.how = ending::reached;
    copy_bytes(ctx, &*member_, in_kernel_->states().data(), sizeof(member_state));
    if (resumes)
      task.from = {interval_start_, member_->saves};
    else
      task.resumed_after = member_->driver.attempts();
    driver = member_->driver;
  }
  review.begin(driver);
  task.between = [&](double /*passed*/) {
    driver = look_at_member().driver;
    // An event may have changed the parameters.
    if (traits_of(model).event_bytes > 0) store_of(model)->overwrite(task.equations.first);
    if (is_failure(driver.how)) return false;
    if (run_.goes_on()) run_.statistics.ending = driver.how;
    review.look(run_, driver);
    if (in_kernel_->is_in_doubt()) check_stability_at(limits);
    run_.report();
    return run_.goes_on();
  };
  if (run_.checkpoints != nullptr) {
    task.pause = [&](bool /*ends*/) {
      if (!run_.goes_on() || is_failure(driver.how) || !run_.checkpoints->is_due()) return;
      in_kernel_->empty_window(look_at_member().saves);
      run_.make_checkpoint(false);
    };
  }
  if (resumes && run_.options.resume) task.earlier_end = run_.options.resume->number("end");
  task.wants_small_window = run_.checkpoints != nullptr;
  if (span.start != span.end && !resumes) ++run_.statistics.evaluations;
  in_kernel_->run(task);
  if (is_failure(driver.how)) explain_failure(run_, driver, limits);
}

template class solver<float>;
template class solver<double>;

}  // namespace rhodes::detail
