#pragma once

#include <rhodes/core/compiler.hpp>

#include <type_traits>
#include <vector>

namespace rhodes {

/// One direction of a grid.
struct axis {
  index_t cells = 0;  ///< 0 if the grid has no such axis.
  double spacing = 1;
  double origin = 0;  ///< Where the low side is.
};

/// What x, y and z are: r, θ and z; r, z and θ; or r, θ and φ. Traced equations may declare theirs.
enum class coordinates { cartesian, polar, cylindrical, spherical };

/// Where the values lie between the sides.
enum class centring {
  cells,  ///< Half a spacing from each side, in the middle of cells.
  nodes,  ///< A whole spacing from each side, whose own nodes are not part of the state.
};

/// A box of one, two or three axes. A field on it is an array [z][y][x], with x fastest.
struct grid {
  static constexpr index_t max_cells_per_axis = 2'000'000'000;

  axis x{};
  axis y{};
  axis z{};
  rhodes::centring centring = centring::cells;

  [[nodiscard]] int dimensions() const { return z.cells != 0 ? 3 : y.cells != 0 ? 2 : 1; }
  /// Axis 0 is x.
  [[nodiscard]] const axis& along(int which) const { return which == 0 ? x : which == 1 ? y : z; }
  /// Throws `input_error` for a grid that is not valid.
  [[nodiscard]] index_t cells() const;
  /// The product of the spacings of the axes that it has.
  [[nodiscard]] double cell_volume() const {
    return x.spacing * (y.cells != 0 ? y.spacing : 1) * (z.cells != 0 ? z.spacing : 1);
  }
  /// From a side to the nearest value, in spacings.
  [[nodiscard]] double margin() const { return centring == centring::cells ? 0.5 : 1; }
  /// The coordinate of cell i on an axis; 0 on one that the grid lacks.
  [[nodiscard]] double position(int which, index_t i) const {
    const axis& line = along(which);
    return line.cells == 0 ? 0 : line.origin + (static_cast<double>(i) + margin()) * line.spacing;
  }

  /// `value(x)`, `value(x, y)` or `value(x, y, z)` at every cell, as a host array.
  template <class T = double, class Value>
  [[nodiscard]] std::vector<T> sample(const Value& value) const {
    std::vector<T> values(cells());
    const index_t rows = y.cells != 0 ? y.cells : 1;
    for (index_t i = 0; i < std::ssize(values); ++i) {
      const double at[] = {position(0, i % x.cells), position(1, i / x.cells % rows),
                           position(2, i / x.cells / rows)};
      if constexpr (std::is_invocable_v<Value, double, double, double>) {
        values[i] = static_cast<T>(value(at[0], at[1], at[2]));
      } else if constexpr (std::is_invocable_v<Value, double, double>) {
        values[i] = static_cast<T>(value(at[0], at[1]));
      } else {
        values[i] = static_cast<T>(value(at[0]));
      }
    }
    return values;
  }
};

namespace detail {
inline const char* axis_name(int which) { return which == 0 ? "x" : which == 1 ? "y" : "z"; }
}  // namespace detail

}  // namespace rhodes
