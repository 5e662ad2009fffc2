// From the description of a run to its graph, parameters, start and observables.
#pragma once

#include "catalogue.hpp"
#include "run.hpp"

#include <rhodes/integrators/observables.hpp>
#include <rhodes/integrators/sweep/summary.hpp>

namespace rhodes::cli {

graph graph_of(const run_description& job);

/// Empty if there are none.
std::vector<double> delays_of(const run_description& job, const graph& topology);

/// `topology` is null but for a network, here and below.
template <real T>
void apply_settings(with_parameters<T>& model, const run_description& job, const graph* topology);

std::vector<double> start_of(const run_description& job, const layout& shape,
                             const graph* topology);

/// Empty unless one is given.
std::vector<double> past_of(const run_description& job, const layout& shape, const graph* topology);

template <real T>
state<T> starting_state(const run_description& job, const rhs<T>& model, const graph* topology) {
  // On the device first, where a state that is too large is refused at once.
  state<T> x(model.context(), model.size());
  const std::vector<double> start = start_of(job, model.layout(), topology);
  x.assign(std::vector<T>(start.begin(), start.end()));
  return x;
}

template <real T>
std::vector<observable<T>> observables_of(const run_description& job,
                                          const std::vector<std::string>& names,
                                          const rhs<T>& model);

/// Of the same quantities.
template <real T>
std::vector<summary<T>> summaries_of(const run_description& job,
                                     const std::vector<std::string>& names, const rhs<T>& model);

}  // namespace rhodes::cli
