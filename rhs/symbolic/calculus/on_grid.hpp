#pragma once

#include <rhodes/rhs/stencil/grid.hpp>
#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// A text's stencil for one grid, with only such operators and boundaries as kernels have.
struct model_on_grid {
  written_model model;
  stencil_options options;
  /// Internal cell parameters, to be set once it is made.
  std::vector<std::pair<std::string, std::vector<double>>> arrays{};
};

/// The boundaries of `options` follow the text's. Throws `input_error` for a grid or boundaries
/// that do not suit it.
model_on_grid on_grid(written_model model, const grid& cells, stencil_options options);

}  // namespace rhodes::detail::symbolic
