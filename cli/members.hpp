#pragma once

#include "run.hpp"

#include <rhodes/integrators/sweep/members.hpp>

namespace rhodes::cli {

/// What `--sweep` asks for. A table goes into `stored`, if the run makes checkpoints.
members members_of(const run_description& job, const std::vector<std::string>& known_names,
                   checkpoint& stored, const reporter& report);

}  // namespace rhodes::cli
