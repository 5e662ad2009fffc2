// Gives a command the rows of the table of options that name it.
#pragma once

#include <rhodes/run/description.hpp>

#include <CLI/CLI.hpp>

namespace rhodes::cli {

/// Parsing then fills in `job`, which must outlive that.
void add_options(CLI::App& command, run::call which, run::description& job);

}  // namespace rhodes::cli
