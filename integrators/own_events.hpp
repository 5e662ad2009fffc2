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

template <real T>
solve_options with_own_events(const rhs<T>& model, solve_options options) {
  if (const auto* source = dynamic_cast<const brings_events*>(&model)) {
    for (const event& each : source->own_events()) options.events.push_back(each);
  }
  return options;
}

}  // namespace rhodes::detail
