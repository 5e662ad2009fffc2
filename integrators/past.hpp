#pragma once

#include <rhodes/core/compiler.hpp>

#include <functional>
#include <string>
#include <vector>

namespace rhodes {

/// The state up to the start of a solve with delays. It may differ from the starting state. By
/// default it is the starting state, at all earlier times.
struct past {
  past() = default;
  /// Every value, at all earlier times.
  past(double everywhere) : constant{everywhere} {}
  /// A state, at all earlier times.
  past(std::vector<double> state) : constant(std::move(state)) {}
  /// `value(t, i)` is value i of the state at t. It is called on the host, as the solve starts, at
  /// times from a little over the longest delay before the start up to the start.
  template <class Function>
    requires std::is_invocable_r_v<double, Function, double, index_t>
  past(Function value) : function(std::move(value)) {}

  [[nodiscard]] bool is_given() const { return function || !constant.empty(); }

  std::vector<double> constant;
  std::function<double(double, index_t)> function;
  /// Fields that were as they start, whatever the rest says. A sweep's members each have their own.
  std::vector<std::string> at_start;
};

}  // namespace rhodes
