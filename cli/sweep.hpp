#pragma once

#include "columns.hpp"

namespace rhodes::cli {

/// Writes each member's saves, or its summaries. Then throws `solve_error` if a member failed.
template <real T>
void sweep_and_write(rhs<T>& model, const state<T>& start, const columns<T>& written,
                     const run_description& job, const reporter& report);

}  // namespace rhodes::cli
