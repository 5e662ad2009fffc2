// The options of each command, which fill in a run's description.
#pragma once

#include "run.hpp"

#include <CLI/CLI.hpp>

namespace rhodes::cli {

/// Of a graph and the machine.
void add_shared_options(CLI::App& command, run_description& job);
/// Those, and of a model and its start.
void add_model_options(CLI::App& command, run_description& job);
void add_run_options(CLI::App& command, run_description& job);
/// What a resumed run may change.
void add_resume_options(CLI::App& command, run_description& job);

/// Throws `input_error` for an option that was given but does not suit the model.
void refuse_other_family(const CLI::App& command, const run_description& job);

}  // namespace rhodes::cli
