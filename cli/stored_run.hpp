// What a checkpoint holds of a command, so that it resumes without the input files.
#pragma once

#include "run.hpp"

namespace rhodes::cli {

/// Puts the arguments and the inputs into `job.stored`, if the run makes checkpoints.
void store_description(description& job, const run::any_model& model);
/// Gives a description that was parsed from the stored arguments its outputs and its end.
void restore_description(description& job, const checkpoint& from, const std::string& file);
/// Gives it its graph, delays, mask and past, if it is resumed.
void restore_inputs(description& job);

/// Makes a resumed run force its checkpoint's formulation. False if `model` has that already, or
/// is on another kind of device.
bool take_formulation(description& job, const run::any_model& model);

}  // namespace rhodes::cli
