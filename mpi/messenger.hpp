#pragma once

#include <rhodes/core/messenger.hpp>

#include <mpi.h>

namespace rhodes::detail {

/// All ranks of `comm` call this. It keeps `life` until its last call to MPI.
std::shared_ptr<messenger> open_messenger(MPI_Comm comm, std::shared_ptr<void> life);

rank_placement placement_in(MPI_Comm comm);

inline bool mpi_is_finalised() {
  int flag = 0;
  MPI_Finalized(&flag);
  return flag != 0;
}

}  // namespace rhodes::detail
