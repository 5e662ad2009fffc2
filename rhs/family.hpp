#pragma once

#include <string_view>

namespace rhodes {

/// What a model is made on: nothing, a graph, a grid, or data.
enum class family { system, network, stencil, covariance };

/// As the `kind` of a model's text, in which a system is "ode".
[[nodiscard]] constexpr std::string_view name_of(family which) {
  constexpr std::string_view names[] = {"ode", "network", "stencil", "covariance"};
  return names[static_cast<int>(which)];
}

}  // namespace rhodes
