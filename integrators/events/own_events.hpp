#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes::detail {

/// A model whose events belong to every solve of it. They are numbered after the options'.
class brings_events {
 public:
  virtual ~brings_events() = default;
  [[nodiscard]] virtual std::vector<event> own_events() const = 0;
};

/// The options as they hold for this model, and on this rank: only the first gives warnings.
template <real T>
solve_options options_for(const rhs<T>& model, solve_options options) {
  if (const auto* source = dynamic_cast<const brings_events*>(&model)) {
    for (const event& each : source->own_events()) options.events.push_back(each);
  }
  if (model.context().ranks().rank() > 0) options.on_warning = [](const std::string&) {};
  return options;
}

}  // namespace rhodes::detail
