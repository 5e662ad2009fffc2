#pragma once

#include <rhodes/integrators/sweep.hpp>

namespace rhodes::detail {

/// What `sweep` was given, once that has been checked.
template <real T>
struct sweep_problem {
  rhs<T>& model;
  const members& all;
  view<const T> starts;
  time_span span;
  const solve_options& options;
  const sweep_options<T>& kept;
};

/// Runs some of the members in this process. The result and `on_save` count them from 0, but they
/// keep their own numbers for their values, their noise and their events.
template <real T>
sweep_result<T> run_members(const sweep_problem<T>& problem, index_range some);

/// Runs all, on `kept.ranks`. It also resumes the checkpoint of such a run.
template <real T>
sweep_result<T> run_across_ranks(const sweep_problem<T>& problem);

}  // namespace rhodes::detail
