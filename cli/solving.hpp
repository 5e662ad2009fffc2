// A model that is ready to run, and the two ways to run it.
#pragma once

#include "columns.hpp"

namespace rhodes::cli {

template <real T>
struct prepared_run {
  rhs<T>& model;
  state<T> x;
  columns<T> written;
  checkpoint stored;  ///< Of the description, if the run makes checkpoints.
};

template <real T>
void solve_and_write(prepared_run<T>& ready, const run_description& job, const reporter& report);

/// Writes each member's saves, or its summaries. Then throws `solve_error` if a member failed.
template <real T>
void sweep_and_write(prepared_run<T>& ready, const run_description& job, const reporter& report);

}  // namespace rhodes::cli
