#pragma once

#include <rhodes/core/communicator.hpp>

namespace rhodes::cli {

extern const bool has_mpi;

/// The processes that were started with this one. Throws `input_error` if there are several and
/// this build has no MPI.
communicator launched_ranks();

/// All but the first then say nothing.
bool is_first_process();

}  // namespace rhodes::cli
