#pragma once

#include <rhodes/rhs/stencil/frame.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rhodes {

/// What holds for a field at a boundary. Make one with the functions below.
struct condition {
  enum class form { periodic, linear, custom, flux };

  form kind = form::periodic;
  /// of_field u + of_slope du/dn = value, where n points out of the domain.
  double of_field = 0;
  double of_slope = 0;
  /// Empty if the equations' `boundary_value` gives it.
  std::optional<double> value = 0;
};

/// In place of a number: the equations' `boundary_value`, which may depend on position and time.
inline constexpr std::nullopt_t varying = std::nullopt;

/// The opposite side must be periodic too.
inline condition periodic() { return {}; }
/// of_field u + of_slope du/dn = value.
inline condition robin(double of_field, double of_slope, std::optional<double> value) {
  return {condition::form::linear, of_field, of_slope, value};
}
/// u = value.
inline condition dirichlet(std::optional<double> value = 0) { return robin(1, 0, value); }
/// `slope` is the derivative out of the domain.
inline condition neumann(std::optional<double> slope = 0) { return robin(0, 1, slope); }
/// A closed wall, but for `outflow`. It needs traced equations or a text.
inline condition flux(std::optional<double> outflow = 0) {
  return {condition::form::flux, 0, 0, outflow};
}
/// The equations' `ghost` gives each value past the boundary.
inline condition custom() { return {condition::form::custom}; }

/// A condition, and where it holds.
struct boundary {
  rhodes::condition condition{};
  /// None means every side of the box, and no obstacle.
  std::vector<side> sides{};
  /// Empty means every field, those of passes too.
  std::string field{};
};

/// The boundaries and obstacles of a grid.
struct stencil_options {
  /// A later one overrides an earlier. Left alone, sides are periodic and obstacles `neumann(0)`.
  std::vector<boundary> boundaries{};
  /// Empty, or a value for each cell: 0 takes it out of the domain.
  std::vector<std::uint8_t> mask{};
};

/// Such as "x-low".
[[nodiscard]] std::string_view name_of(side which);

}  // namespace rhodes
