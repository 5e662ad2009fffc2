#include <rhodes/integrators/drivers/noise_and_delays.hpp>

#include <rhodes/integrators/drivers/trajectory.hpp>
#include <rhodes/integrators/events/event_set.hpp>
#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/model_kernels.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

// Whether the equations' own noise is known to leave this field out.
template <real T>
bool is_quiet(const rhs<T>& model, std::size_t field) {
  const layout& shape = model.layout();
  if (noise_of(model) == noise_kind::none) return false;
  // Only a subclass of `rhs` can give the variables of edges an amplitude.
  if (field >= shape.fields.size()) return separate_noise_of(model) == nullptr;
  return std::ranges::count(shape.quiet, shape.fields[field]) > 0;
}

template <real T>
bool has_noise(const rhs<T>& model, const solve_options& options) {
  const std::vector<double>& by_field = options.noise_by_field;
  const std::size_t fields = model.layout().all_fields().size();
  check_noise(options.noise.value_or(0));
  std::ranges::for_each(by_field, check_noise);
  require(by_field.empty() || by_field.size() == fields, "the noise is given for ", by_field.size(),
          " fields, but the model has ", fields);
  const kernel_traits traits = traits_of(model);
  require(separate_noise_of(model) == nullptr || !traits.fuses_stages || traits.sees_with_noise,
          "the kernels of a network or a stencil would not see with_noise: give the equations a "
          "`noise` function");
  if (options.noise == 0.0) return false;
  const layout& shape = model.layout();
  require(shape.has_even_volumes || noise_of(model) != noise_kind::none ||
              (!options.noise && by_field.empty()),
          "in these coordinates the cells differ in volume, so write the noise under [noise]");
  for (std::size_t k = 0; k < by_field.size(); ++k) {
    require(by_field[k] == 0 || !is_quiet(model, k), "noise is asked for in ",
            in_quotes(shape.all_fields()[k]),
            ", but it multiplies the model's own, which that has none of: give it some under "
            "[noise] or in `noise`, or else give 0 for it");
  }
  if (!by_field.empty()) return std::ranges::max(by_field) > 0;
  return options.noise || noise_of(model) != noise_kind::none;
}

bool takes_actions(const method_spec* used) {
  return used != nullptr && (used->which == method::euler || used->which == method::heun ||
                             used->which == method::sra1 || used->which == method::rk4);
}

// Other methods follow bounds by the equations alone.
template <real T>
bool has_actions(const rhs<T>& model, const method_spec* used, const solve_options& options,
                 bool is_noisy) {
  const kernel_traits traits = traits_of(model);
  return traits.actions.events > 0 || (traits.actions.shares_noise && is_noisy) ||
         (traits.actions.has_bounds && takes_actions(used) && !watches_steps(options) &&
          !traits.needs_member_loop && options.path != path::odeint);
}

template <real T>
void check_method(const rhs<T>& model, const method_spec* used, forces acting) {
  const auto is = [used](method which) { return used != nullptr && used->which == which; };
  const std::string name = used != nullptr ? used->name : "an Odeint stepper";
  const bool takes_noise = is(method::euler) || is(method::heun) || is(method::sra1);
  require(takes_noise || !acting.noise, name,
          " cannot integrate noise: use euler (Ito), heun (Stratonovich) or sra1 (additive noise), "
          "with a step dt");
  require(takes_actions(used), name,
          acting.delays ? " cannot integrate delays" : " cannot check events at each step",
          ": use euler, heun, sra1 or rk4, with a step dt");
  require(!acting.noise || !is(method::sra1) || noise_of(model) != noise_kind::multiplicative,
          "sra1 is for additive noise, and this model's depends on the state: use euler (Ito) or "
          "heun (Stratonovich)");
}

}  // namespace

void check_noise(double strength) {
  require(strength >= 0 && is_finite(strength), "the noise must be finite and not negative, not ",
          strength);
}

template <real T>
forces check_noise_and_delays(const rhs<T>& model, const method_spec* used,
                              const solve_options& options) {
  const bool is_noisy = has_noise(model, options);
  const forces acting{is_noisy, longest_delay_of(model).has_value(),
                      has_actions(model, used, options, is_noisy)};
  require(acting.delays || !options.past.is_given(),
          "a past is given, but the model has no delays");
  const auto given = std::ssize(options.past.constant);
  require(given <= 1 || given == model.size(), "the past has ", given,
          " values, but the model has ", model.size());
  if (!acting.any()) return acting;
  check_method(model, used, acting);
  require(options.path != path::odeint, "the odeint path cannot be taken with ", acting.name());
  require(!watches_steps(options) && !traits_of(model).needs_member_loop,
          "located or scheduled events and steady states cannot be watched for with ",
          acting.name(), " in the same solve: ",
          acting.actions ? "" : "give an event 'when' and check = \"each step\", ",
          "look at the saves, or advance an integrator");
  return acting;
}

template <real T>
std::vector<double> noise_in_fields(const rhs<T>& model, const solve_options& options,
                                    const field_map& fields) {
  if (!has_noise(model, options)) return {};
  const layout& shape = model.layout();
  const std::vector<double> factors = noise_factors(shape, options);
  const bool is_per_value = fields.count != std::ssize(shape.all_fields());
  const double strength = noise_of(model) != noise_kind::none
                              ? infinity
                              : options.noise.value_or(1) / std::sqrt(shape.site_volume);
  std::vector<double> noises(fields.count);
  for (int k = 0; k < fields.count; ++k) {
    const std::size_t field = is_per_value ? k / shape.sites : k;
    const double factor = factors.empty() ? 1 : factors[field];
    noises[k] = is_quiet(model, field) || factor == 0 ? 0 : factor * strength;
  }
  return noises;
}

template <real T>
noise_and_delays<T>::noise_and_delays(const rhs<T>& model, const tableau& method,
                                      const solve_options& options, forces acting,
                                      double longest_delay)
    : options_(options) {
  if (acting.noise) noise_.emplace(model, options);
  if (acting.delays) past_.emplace(model, method, options, longest_delay);
  if (acting.actions)
    events_.emplace(model.context(), model.layout(), traits_of(model), options, longest_delay);
}

template <real T>
void noise_and_delays<T>::open(index_t members, index_t first_member, const member_noise& noise,
                               bool interleaves) {
  if (events_) events_->open(members, first_member);
  if (noise_) noise_->number_members(noise);
  if (past_) past_->open(members, interleaves);
}

template <real T>
void noise_and_delays<T>::check_stops(time_span span) const {
  for (const double stop : options_.stop_at) {
    if (past_ && stop > span.start && stop < span.end) past_->require_on_grid(stop, span.start);
  }
  if (past_ && options_.on_checkpoint && !options_.resume && is_finite(options_.checkpoint_every) &&
      !past_->is_on_grid(span.end, span.start)) {
    warn(options_, text("t = ", span.end,
                        " lies between two steps, so with delays the last "
                        "checkpoint cannot go on to a later end"));
  }
}

template <real T>
void noise_and_delays<T>::check_reach(const rhs<T>& model) const {
  if (past_) past_->require_reach(longest_delay_of(model).value_or(0));
}

template <real T>
step_forces<T> noise_and_delays<T>::on(const step_run& steps, const T* from) {
  const step_part part = part_of(steps);
  return {{noise_ ? noise_->on(part) : step_noise<T>(),
           past_ ? past_->on(part, steps, from) : history_rings<T>()},
          events_ ? events_->on(part, steps, is_aside_) : step_actions()};
}

template <real T>
void noise_and_delays<T>::aside(noise_and_delays* forced, const std::function<void()>& step) {
  if (forced == nullptr) return step();
  forced->is_aside_ = true;
  try {
    step();
  } catch (...) {
    forced->is_aside_ = false;
    throw;
  }
  forced->is_aside_ = false;
}

template <real T>
noise_and_past<T> noise_and_delays<T>::past_at(double t, const T* from, bool at_rest) {
  const step_run step{{t, abs(options_.dt.value_or(0)), infinity}};
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  history_rings<T> rings = past_->on(part_of(step), step, from);
  if (at_rest) rings.dt = infinity;
  return {.past = rings};
}

template <real T>
step_part noise_and_delays<T>::part_of(const step_run& steps) const {
  const double dt = abs(options_.dt.value_or(0));
  // What a switch leaves out around a whole step counts for nothing.
  const double slack = 1e-9 + 1024 * time_slack(origin_, steps.grid.origin) / dt;
  const double start = (steps.grid.origin - origin_) / dt;
  const double first = std::floor(start + min(slack, steps.grid.dt / dt / 2));
  const double from = start - first;
  const double to = from + steps.grid.dt / dt;
  const bool is_whole = abs(from) <= slack && abs(to - 1) <= 2 * slack;
  return {origin_, static_cast<index_t>(first), is_whole || from <= 1e-9 ? 0 : from,
          is_whole ? 1 : to};
}

template <real T>
void noise_and_delays<T>::serialize(const archive& ar) {
  if (past_) past_->serialize(ar.in("history"));
  if (events_) events_->serialize(ar.in("in_flight"));
}

template forces check_noise_and_delays(const rhs<float>&, const method_spec*, const solve_options&);
template forces check_noise_and_delays(const rhs<double>&, const method_spec*,
                                       const solve_options&);
template std::vector<double> noise_in_fields(const rhs<float>&, const solve_options&,
                                             const field_map&);
template std::vector<double> noise_in_fields(const rhs<double>&, const solve_options&,
                                             const field_map&);
template class noise_and_delays<float>;
template class noise_and_delays<double>;

}  // namespace rhodes::detail
