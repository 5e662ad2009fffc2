// A model's ready-made observables and summaries, by name: order, mean, min and max. All but the
// first give a value for each field. Both functions throw `input_error` for any other.
#pragma once

#include <rhodes/equations/definition.hpp>
#include <rhodes/integrators/observables.hpp>
#include <rhodes/integrators/sweep/summary.hpp>

namespace rhodes::detail {

[[nodiscard]] bool has_phases(const model_definition& definition);

template <real T>
std::vector<observable<T>> observables_of(const model_definition& definition,
                                          const std::vector<std::string>& names,
                                          const rhs<T>& model);

template <real T>
std::vector<summary<T>> summaries_of(const model_definition& definition,
                                     const std::vector<std::string>& names, const rhs<T>& model);

}  // namespace rhodes::detail
