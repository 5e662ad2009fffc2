// Communicators from MPI; docs/mpi.md describes their use. Link rhodes::mpi.
#pragma once

#include <rhodes/core/communicator.hpp>

#include <mpi.h>

namespace rhodes::mpi {

/// All the processes that `mpirun` or `srun` has started. It initialises MPI unless the caller has,
/// and then finalises it when the last copy ends. A process that was started alone never calls MPI.
[[nodiscard]] communicator world();

/// The ranks of `comm`, which all call this. Rhodes sends its messages on a duplicate. Throws
/// `input_error` if MPI is not initialised, and for a null or an inter-communicator.
[[nodiscard]] communicator ranks_of(MPI_Comm comm);

}  // namespace rhodes::mpi
