// What a stencil's terms read around a cell, and what that takes.
#pragma once

#include <rhodes/rhs/stencil/program.hpp>
#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

stencil_reach reach_of(const written_model& model, int dimensions);
int operations_per_cell(const written_model& model, int dimensions);

}  // namespace rhodes::detail::symbolic
