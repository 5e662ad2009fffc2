// From the words of a description to its model, graph, parameters, start and past. All of these
// throw `input_error`.
#pragma once

#include <rhodes/run/description.hpp>

namespace rhodes::run {

/// `given` takes the place of a file or a generator.
graph graph_of(const description& job, std::optional<graph> given = {});

/// It reads or generates what `job.setting` lacks.
any_model make_model(const context& ctx, const model_definition& definition,
                     const description& job);

/// The most members for which the device `automatic` takes the CPU though there is a GPU; often 0.
index_t most_members_on_cpu(const model_definition& definition);

/// Fills in `job.solving.past`, if only its words are there.
void read_past(description& job, const any_model& model);

/// `topology` is null but for a network, here and below.
template <real T>
void apply_settings(with_parameters<T>& model, const description& job, const graph* topology);

template <real T>
std::vector<double> start_of(const description& job, const model_definition& definition,
                             const rhs<T>& model, const graph* topology);

/// From the file that `words` name. `topology` may be null.
std::vector<series_data> series_in(const description& job, const parameter_info& input,
                                   const std::string& words, const graph* topology);

/// With the data that are in files.
recording recording_of(const description& job);

}  // namespace rhodes::run
