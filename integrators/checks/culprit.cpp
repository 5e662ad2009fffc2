#include <rhodes/integrators/checks/culprit.hpp>

#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/rhs/parts.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

struct suspect {
  double size = -1;  ///< Of its derivative; infinite if that is not finite.
  index_t place = 0;
  double value = 0;
};

// NaN spreads from its source, so among such values the one that was already largest is taken.
template <real T>
suspect worst_of(const rhs<T>& model, const std::vector<T>& x, const std::vector<T>& dxdt) {
  suspect worst;
  for (index_t i = 0; i < std::ssize(x); ++i) {
    const double size = is_finite(dxdt[i]) ? abs(dxdt[i]) : infinity;
    if (size > worst.size || (size == worst.size && abs(x[i]) > abs(worst.value)))
      worst = {size, i, x[i]};
  }
  const auto& part = model.layout().part;
  if (part && !x.empty()) worst.place = part->values[worst.place];
  return model.context().ranks().combine(
      worst, [](const suspect& a, const suspect& b) { return b.size > a.size ? b : a; });
}

template <real T>
std::string name_of_value(const rhs<T>& model, index_t place) {
  const layout shape = model.layout().whole();
  const index_t at_sites = shape.sites * std::ssize(shape.fields);
  if (place >= at_sites) {
    return text(in_quotes(shape.link_fields[(place - at_sites) / shape.links]), " on link ",
                (place - at_sites) % shape.links);
  }
  return in_quotes(shape.fields[place / shape.sites]) +
         (shape.sites > 1 ? " at " + kernels_of(model).name_of_site(place % shape.sites) : "");
}

}  // namespace

template <real T>
std::string name_culprit(trajectory<T>& run, double dt) {
  // Steps that failed have overwritten a history.
  const bool has_past = run.f.forced != nullptr && run.f.forced->has_past();
  if (has_past) return name_first_failure(run);
  if (run.f.count() > 1) return "";
  const context& ctx = run.f.context();
  const rhs<T>& model = *run.f.model;
  const auto derivative = [&](view<const T> at, double t) {
    run.f.evaluate(at, run.next(), t);
    return ctx.to_host(run.next());
  };
  try {
    const std::vector<T> x = ctx.to_host(run.current());
    std::vector<T> dxdt = derivative(run.current(), run.time());
    suspect found = worst_of(model, x, dxdt);
    if (is_finite(found.size)) {
      std::vector<T> ahead = x;
      for (std::size_t i = 0; i < x.size(); ++i) ahead[i] += static_cast<T>(dt) * dxdt[i];
      const buffer<T> placed(ctx, ahead);
      const suspect later = worst_of(model, x, derivative(placed.values(), run.time() + dt));
      if (!is_finite(later.size)) found = later;
    }
    return text(is_finite(found.size) ? "The fastest to change is " : "The derivative fails for ",
                name_of_value(model, found.place), ", which is ", found.value, ". ");
  } catch (const memory_error&) {
    return "";
  }
}

template <real T>
std::string name_first_failure(const trajectory<T>& run) {
  const context& ctx = run.f.context();
  const suspect found = worst_of(*run.f.model, ctx.to_host(run.current()), ctx.to_host(run.next()));
  return text("Among the values that fail is ", name_of_value(*run.f.model, found.place), ". ");
}

template std::string name_first_failure(const trajectory<float>&);
template std::string name_first_failure(const trajectory<double>&);
template std::string name_culprit(trajectory<float>&, double);
template std::string name_culprit(trajectory<double>&, double);

}  // namespace rhodes::detail
