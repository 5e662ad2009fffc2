#include "launch.hpp"

#include <rhodes/core/errors.hpp>

#ifdef RHODES_WITH_MPI
#include <rhodes/mpi.hpp>
#endif

#include <cstdlib>

namespace rhodes::cli {

#ifdef RHODES_WITH_MPI
const bool has_mpi = true;

communicator launched_ranks() { return mpi::world(); }
#else
const bool has_mpi = false;

communicator launched_ranks() {
  detail::require(detail::launched_processes() == 1, detail::launched_processes(),
                  " processes were started, but this build has no MPI: build it with scripts/mpi. "
                  "With RHODES_ALONE=1 each runs on its own");
  return {};
}
#endif

bool is_first_process() {
  if (detail::launched_processes() == 1) return true;
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(variable)) return rank == std::string_view("0");
  }
  return true;
}

}  // namespace rhodes::cli
