// From the description of a run to its model, graph, parameters and start.
#pragma once

#include "run.hpp"

#include <rhodes/equations/quantities.hpp>

namespace rhodes::cli {

/// A resumed run has the text that it began with.
void find_model(run_description& job);

graph graph_of(const run_description& job);

/// Empty if there are none.
std::vector<double> delays_of(const run_description& job, const graph& topology);

/// `topology` is null but for a network, here and below.
template <real T>
void apply_settings(with_parameters<T>& model, const run_description& job, const graph* topology);

template <real T>
std::vector<double> start_of(const run_description& job, const rhs<T>& model,
                             const graph* topology);

/// In a sweep, the usual start may follow a parameter.
template <real T>
members with_usual_starts(members all, const run_description& job, const rhs<T>& model);

/// Empty unless one is given.
std::vector<double> past_of(const run_description& job, const layout& shape, const graph* topology);

template <real T>
state<T> starting_state(const run_description& job, const rhs<T>& model, const graph* topology) {
  // On the device first, where a state that is too large is refused at once.
  state<T> x(model.context(), model.size());
  const std::vector<double> start = start_of(job, model, topology);
  x.assign(std::vector<T>(start.begin(), start.end()));
  return x;
}

}  // namespace rhodes::cli
