#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/model_kernels.hpp>

namespace rhodes::detail {

/// A model whose events belong to every solve of it. They are numbered after the options'.
class brings_events {
 public:
  virtual ~brings_events() = default;
  [[nodiscard]] virtual std::vector<event> own_events() const = 0;
};

template <real T>
std::vector<event> own_events_of(const rhs<T>& model) {
  const auto* source = dynamic_cast<const brings_events*>(&model);
  return source != nullptr ? source->own_events() : std::vector<event>();
}

/// The options as they hold for this model, and on this rank: only the first gives warnings.
template <real T>
solve_options options_for(const rhs<T>& model, solve_options options) {
  for (const event& each : own_events_of(model)) options.events.push_back(each);
  for (const double knot : knots_to_stop_at(model)) options.stop_at.push_back(knot);
  if (model.context().ranks().rank() > 0) options.on_warning = [](const std::string&) {};
  return options;
}

}  // namespace rhodes::detail
