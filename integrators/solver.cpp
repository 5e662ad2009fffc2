#include <rhodes/integrators/solver.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/checkpoint/identity.hpp>
#include <rhodes/integrators/special_stepping.hpp>
#include <rhodes/integrators/stability.hpp>
#include <rhodes/integrators/vector_ops.hpp>
#include <rhodes/methods/coefficients.hpp>
#include <rhodes/methods/rosenbrock.hpp>
#include <rhodes/methods/stability_region.hpp>
#include <rhodes/rhs/forced.hpp>

namespace rhodes::detail {
namespace {

// Of an attempt in a member's kernel, whose last slope is the next one's first.
index_t evaluations_per_attempt(const recipe& method) {
  if (method.symplectic != nullptr) return method.symplectic->stages - 1;
  if (!method.runge_kutta) return rosenbrock_tableau::stages + 2;
  return with_end_slope(*method.runge_kutta).stages - 1;
}

}  // namespace

template <real T>
solver<T>::solver(rhs<T>& model, view<T> x, const solve_options& options, const route<T>& chosen,
                  solve_statistics& statistics, index_t member)
    : route_(chosen),
      run_(model, x, options, chosen.method ? &*chosen.method : nullptr, statistics) {
  const stepping<T>& way = chosen.way;
  statistics.path = way.path;
  statistics.reason = way.reason;
  if (!chosen.fixed) tolerances_ = {model.context(), model.layout(), options, has_sites(model)};
  const tolerance& allowed = tolerances_.allowed();
  if (chosen.acting.any()) {
    run_.f.forced = &forced_.emplace(model, *run_.method->runge_kutta, options, chosen.acting,
                                     longest_delay_of(model).value_or(0));
    run_.f.forced->open(member, 1);
  }
  if (chosen.kernel != nullptr) {
    in_kernel_ =
        std::make_unique<member_batch<T>>(model, *chosen.kernel, *run_.method, options, allowed, 1);
    return;
  }
  if (chosen.fixed && way.fixed && !watches_steps(options)) {
    in_runs_ = way.fixed(run_.f);
    return;
  }
  auto method = !chosen.fixed ? way.adaptive(run_.f, allowed)
                : way.watched ? way.watched(run_.f, allowed)
                              : one_by_one(run_.f, way.fixed, abs(options.dt.value_or(0)));
  one_by_one_ =
      std::make_unique<adaptive_loop<T>>(run_, std::move(method), allowed, way.order, member);
}

template <real T>
void solver<T>::keep_with(checkpoint_keeper* keeper, view<const int> order) {
  run_.keeper = keeper;
  order_ = order;
  if (keeper != nullptr && in_kernel_ && route_.kernel->event_bytes() > 0) {
    rhs<T>& model = *run_.f.model;
    equations_.emplace(model.context(), own_equations(model), 1, store_of(model)->bytes());
  }
}

template <real T>
step_driver& solver<T>::driver() {
  if (in_runs_) return so_far_.driver;
  if (one_by_one_) return one_by_one_->driver();
  if (!member_) member_.emplace();
  return member_->driver;
}

// The trajectory and the driver mean the same on every path, so a run can resume on another.
template <real T>
void solver<T>::keep(const ledger& book) {
  run_.keep(book);
  step_driver& steps = driver();
  steps.t = run_.time();
  steps.steps = run_.statistics.steps;
  book.record("driver", steps, driver_fields);
  if (in_kernel_) leg_start_ = in_kernel_->place().leg_start;
  book("leg_start", leg_start_);
  if (forced_) forced_->keep(book);

  const ledger own = book.lenient();
  if (in_runs_) {
    so_far_.keep(own);
    in_runs_->keep(own);
  }
  if (one_by_one_) one_by_one_->keep(own);
  if (member_) keep_member(own, *member_);
}

template <real T>
void solver<T>::keep_member(const ledger& book, member_state& member) {
  bool knows_slope = in_kernel_->holds_slope(member);
  keep_slope(book, knows_slope, in_kernel_->slopes());
  bool was_changed = member.knows_slope < 0;
  book("was_changed", was_changed);
  in_kernel_->keep_memory(book, 1);
  if (!book.reads()) book("has_scales", member.has_scales);
  if (equations_) equations_->keep(book);
  if (!book.reads()) return;
  member.knows_slope = knows_slope ? 1 : was_changed ? -1 : 0;
  member.has_scales = 1;
  book("has_scales", member.has_scales);
  member.saves = run_.saves.made();
  parameter_store<T>& store = *store_of(*run_.f.model);
  if (equations_) store.overwrite(store.equations());
}

template <real T>
void solver<T>::advance(time_span span, const observer<T>& observe) {
  check_span(span, run_.options, route_);
  if (forced_) forced_->check_stops(span);
  run_.begin(span, observe);
  const auto part = checkpoint_keeper::add(run_.keeper, "solve", [this](const ledger& book) {
    const auto& own = run_.f.model->layout().part;
    keep(book.ordered(order_).split(own ? &own->values : nullptr));
    if (order_.size() == 0)
      keep_response<T>(book, *run_.f.model, run_.current(), run_.time(), run_.options);
  });
  then_always([&] { run_on(span, part.was_restored); }, [this] { run_.settle(); });
}

template <real T>
void solver<T>::run_on(time_span span, bool resumes) {
  const double largest = vector_norms<T>::max_norm(run_.f.context(), run_.current());
  require(is_finite(largest), "the starting state has a value that is not finite");
  const bool is_symplectic = run_.method != nullptr && run_.method->symplectic != nullptr;
  if (is_symplectic)
    require_separable<T>(*run_.f.model, run_.current(), span.start, run_.method->name);
  if (in_kernel_)
    run_kernel(span, resumes);
  else
    take_legs(span, largest, resumes);
  if (is_symplectic)
    require_separable<T>(*run_.f.model, run_.current(), run_.time(), run_.method->name);
  if (run_.is_paused()) return run_.make_checkpoint(false);
  // An integrator's short calls are checked together.
  if (const index_t steps = run_.statistics.steps;
      route_.fixed && 2 * steps >= 3 * resolved_steps_) {
    run_.check_resolution(direction_of(span) * abs(run_.options.dt.value_or(0)), steps, true);
    resolved_steps_ = steps;
  }
  if (run_.goes_on()) {
    run_.statistics.time = span.end;
    run_.save_current();
  } else {
    run_.save_early_end();
  }
  if (run_.keeper != nullptr && !run_.keeper->is_sweep()) run_.make_checkpoint(true);
}

template <real T>
void solver<T>::take_legs(time_span span, double largest, bool resumes) {
  solve_statistics& counts = run_.statistics;
  const index_t attempts = counts.steps + counts.rejections;
  std::vector<step_limits> legs =
      legs_of(span, run_.options, route_.fixed, route_.way.error_order, resumes ? 0 : attempts);
  if (resumes) {
    skip_to_leg(legs, leg_start_);
    fit_to_leg(driver(), legs.front(), run_.keeper->had_ended_at(driver().t));
  }
  for (const step_limits& leg : legs) {
    if (!run_.goes_on()) break;
    const bool is_begun = std::exchange(resumes, false) && attempts > 0;
    if (is_begun && driver().t == leg.end) continue;
    leg_start_ = leg.start;
    if (!is_begun) {
      counts.time = leg.start;
      run_.save_current();
    }
    if (in_runs_) {
      if (!is_begun) {
        so_far_ = {.driver = {.size = leg.fixed, .origin = leg.start, .origin_step = counts.steps},
                   .checked_at = so_far_.checked_at};
        run_.inputs.forget();
      }
      if (forced_) forced_->count_from(so_far_.driver.origin);
      // A history is of no use after a step of another size.
      if (so_far_.driver.origin == counts.time) in_runs_->forget_slope();
      run_fixed(run_, *in_runs_, leg, {checks_stability(), largest}, so_far_);
      continue;
    }
    take_one_by_one(leg, is_begun);
  }
  if (one_by_one_ && one_by_one_->loops_on_card())
    counts.reason = route_.way.reason + ", and the steps loop in a graph";
}

template <real T>
void solver<T>::take_one_by_one(const step_limits& leg, bool is_begun) {
  one_by_one_->finish(leg, is_begun);
  if (leg.start != leg.end && !leg.has_more() && !run_.is_paused()) check_stability_at(leg);
}

template <real T>
bool solver<T>::checks_stability() const {
  return route_.fixed && run_.method != nullptr && has_stability_limit(*run_.method);
}

template <real T>
void solver<T>::check_stability_at(const step_limits& leg) {
  if (!checks_stability()) return;
  check_stability(run_, leg.direction * min(leg.fixed, abs(leg.last - leg.start)), scrutiny::glance,
                  {});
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
  const step_limits limits = legs_of(span, run_.options, route_.fixed, 0).front();
  batch_task<T> task{1, own_equations(model), run_.current().data(), span, run_.saves};
  task.log = &run_.statistics.events;
  task.take_saves = [this](const saved_window<T>& window, auto times) { hand_over(window, times); };
  step_review<T> review;
  step_driver driver{.t = span.start};
  if (member_) {
    if (!resumes) member_->driver.how = ending::reached;
    copy_bytes(ctx, &*member_, in_kernel_->states().data(), sizeof(member_state));
    if (resumes)
      task.from = {leg_start_, member_->saves};
    else
      task.resumed_after = member_->driver.attempts();
    driver = member_->driver;
  }
  review.begin(driver);
  task.between = [&](double /*passed*/) {
    driver = look_at_member().driver;
    // An event may have changed the parameters.
    if (route_.kernel->event_bytes() > 0) store_of(model)->overwrite(task.equations.first);
    if (is_failure(driver.how)) return false;
    if (run_.goes_on()) run_.statistics.ending = driver.how;
    review.look(run_, driver);
    if (in_kernel_->is_in_doubt()) check_stability_at(limits);
    run_.report();
    return run_.goes_on();
  };
  if (run_.keeper != nullptr) {
    task.pause = [&](bool /*ends*/) {
      if (!run_.goes_on() || is_failure(driver.how) || !run_.keeper->is_due()) return;
      in_kernel_->empty_window(look_at_member().saves);
      run_.make_checkpoint(false);
    };
  }
  if (resumes && run_.options.resume) task.earlier_end = run_.options.resume->number("end");
  task.wants_small_window = run_.keeper != nullptr;
  if (span.start != span.end && !resumes) ++run_.statistics.evaluations;
  in_kernel_->run(task);
  if (is_failure(driver.how)) explain_failure(run_, driver, limits);
}

template class solver<float>;
template class solver<double>;

}  // namespace rhodes::detail
