// The members that a description asks for. All functions throw `input_error`.
#pragma once

#include <rhodes/run/description.hpp>

namespace rhodes::run {

/// The points of its sweep, each with its repeats. Repeat r has the same draws at every point, and
/// a usual start follows the parameters. A table from a file goes into `job.stored`.
members members_of(description& job, const any_model& model);

/// Whether repeats would draw any parameter or start.
[[nodiscard]] bool has_draws(const description& job, const any_model& model);

/// How many values a member may have for a name.
[[nodiscard]] index_t width_of(const any_model& model, const std::string& name);

/// Member after member: one value each, or `width_of` them. Empty for a name that they share.
[[nodiscard]] std::vector<double> values_of(const members& all, const any_model& model,
                                            const std::string& name, index_range some);

}  // namespace rhodes::run
