// What a checkpoint holds of a run's description, so that it resumes without the input files.
#pragma once

#include "run.hpp"

#include <rhodes/integrators/sweep/members.hpp>

namespace rhodes::cli {

/// The arguments and the outputs, over what a resumed run had stored. Empty if it makes none.
checkpoint stored_description(const run_description& job);
/// Gives a description that was parsed from the stored arguments the rest.
void restore_description(run_description& job, const checkpoint& from, const std::string& file);

/// Whether the run of the checkpoint in `file` has ended, and written its result.
bool has_delivered(const checkpoint& made, const std::string& file);

void store_graph(checkpoint& to, const graph& topology);
graph graph_in(const checkpoint& from);

void store_formulation(checkpoint& to, const formulation_report& summed, bool on_gpu);
/// Makes `options` force the checkpoint's. False if `now` is as it was, or is for another device.
bool take_formulation(const checkpoint& from, const formulation_report& now, bool on_gpu,
                      network_options& options);

void store_table(checkpoint& to, const members& all);
members table_in(const checkpoint& from);

}  // namespace rhodes::cli
