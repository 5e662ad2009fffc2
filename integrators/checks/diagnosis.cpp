#include <rhodes/integrators/checks/diagnosis.hpp>

#include <rhodes/integrators/checks/culprit.hpp>
#include <rhodes/integrators/checks/spectral_radius.hpp>
#include <rhodes/integrators/steppers/special_stepping.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/methods/stability_region.hpp>

namespace rhodes::detail {
namespace {

// Whether stability, and not accuracy, is what keeps the steps short.
template <real T>
bool is_stiff(trajectory<T>& run, double step) {
  const method_spec* used = run.method;
  if (used != nullptr && used->which == method::rosenbrock) return false;
  constexpr double usual_reach = 3;
  const double reach = used != nullptr && used->runge_kutta ? stable_reach(*used, -1) : usual_reach;
  try {
    const buffer<T> nudged(run.f.context(), run.f.size());
    const buffer<T> dxdt(run.f.context(), run.f.size());
    const std::vector<double> radii =
        spectral_radii<T>(run.f, run.current().data(), std::array<index_t, 1>{},
                          std::array{one_step(run.time(), run.time())},
                          {run.next().data(), nudged.data(), dxdt.data()});
    return radii.front() * step > reach / 3;
  } catch (const memory_error&) {
    return false;
  }
}

template <real T>
[[noreturn]] void explain_step_limit(trajectory<T>& run, const step_driver& driver) {
  const std::string what = text("the limit of ", run.options.max_steps, " steps was reached");
  if (!is_stiff(run, driver.size))
    run.fail(ending::too_many_steps, what, "Raise max_steps or the tolerances");
  const bool is_rkc = run.method != nullptr && run.method->which == method::rkc;
  run.fail(ending::too_many_steps, what,
           "The problem is stiff there: " +
               (is_rkc ? "try rosenbrock, or raise max_steps" : stiff_remedy(run.f.size())));
}

template <real T>
[[noreturn]] void explain_edge(trajectory<T>& run, const std::string& culprit) {
  run.fail(ending::not_finite, "every step that moves the state gives values that are not finite",
           culprit + "The solution has reached the edge of the equations' domain");
}

}  // namespace

std::string stiff_remedy(index_t size) {
  return size <= max_values_for_rosenbrock ? "try the method rosenbrock, or rkc for diffusion"
                                           : "try the method rkc";
}

void refuse_overdue(const time_use& use, double start) {
  throw input_error(text("an event was due before the start at t = ", start,
                         ", and since it moves its own deadline it would never take place: set ",
                         use.deadlines,
                         " to the next time that it is due, or write it as a schedule, such as "
                         "at = { first = 0, every = 24 }"));
}

template <real T>
void explain_failure(trajectory<T>& run, const step_driver& driver, const step_limits& interval) {
  if (driver.how == ending::too_many_steps) explain_step_limit(run, driver);
  if (driver.how == ending::events_accumulate) {
    run.fail(ending::events_accumulate, "events come ever faster, and accumulate",
             "Have the event stop the solve, or change the model so that it comes to rest");
  }
  if (driver.how == ending::overdue) refuse_overdue(run.inputs.use(), driver.t);
  if (driver.how == ending::below_atol) {
    run.fail(ending::below_atol, "a field regrows from values far below the default atol",
             below_atol_remedy);
  }
  const std::string culprit =
      name_culprit(run, interval.direction * (interval.fixed != 0 ? interval.fixed : driver.size));
  if (driver.how == ending::step_too_small) {
    run.fail(ending::step_too_small, text("even a step of ", driver.size, " misses the tolerance"),
             culprit + (driver.size == interval.min_step ? "Lower min_step, or raise the tolerances"
                                                         : "The solution may blow up there"));
  }
  if (driver.is_at_edge()) explain_edge(run, culprit);
  if (interval.fixed != 0) {
    run.fail(
        ending::not_finite, "the state stopped being finite in the step that starts",
        text(culprit, "Try a smaller dt", run.f.forced == nullptr ? " or an adaptive method" : "",
             ", and check the equations there"));
  }
  run.fail(ending::not_finite,
           text("even a step of ", driver.size, " gives values that are not finite"),
           culprit + "Check the equations there");
}

template <real T>
void step_review<T>::look(trajectory<T>& run, const step_driver& driver) {
  constexpr index_t steps_per_review = 1024;
  const index_t steps = driver.steps - last_.steps;
  if (steps < steps_per_review) return;
  const double dt = (driver.t - last_.t) / static_cast<double>(steps);
  last_ = driver;
  if (driver.is_at_edge() &&
      vector_norms<T>::count_unresolved(run.f.context(), run.current(), run.dxdt(), dt) > 0)
    explain_edge(run, name_culprit(run, dt));
  run.check_resolution(dt, driver.steps, false);
}

template void explain_failure(trajectory<float>&, const step_driver&, const step_limits&);
template void explain_failure(trajectory<double>&, const step_driver&, const step_limits&);
template class step_review<float>;
template class step_review<double>;

}  // namespace rhodes::detail
