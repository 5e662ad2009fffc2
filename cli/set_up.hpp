// From the description of a run to its graph, parameters, start and observables.
#pragma once

#include "catalogue.hpp"
#include "run.hpp"

#include <rhodes/integrators/observables.hpp>

namespace rhodes::cli {

graph graph_of(const run_description& job);

/// `Model` is a `network` or a `stencil`.
template <class Model>
void apply_settings(Model& model, const run_description& job);

std::vector<double> start_of(const run_description& job, const layout& shape);

template <real T>
std::vector<observable<T>> observables_of(const run_description& job, const rhs<T>& model);

}  // namespace rhodes::cli
