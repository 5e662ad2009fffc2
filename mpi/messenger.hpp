#pragma once

#include <rhodes/core/ranks/messenger.hpp>

#include <mpi.h>

namespace rhodes::detail {

/// All ranks of `comm` call this. It keeps `life` until its last call to MPI.
std::shared_ptr<messenger> open_messenger(MPI_Comm comm, std::shared_ptr<void> life);

/// Call this before MPI starts. A CUDA-aware MPI makes its streams on the GPU that is current
/// then, and Open MPI gives up on copies between GPUs if none is.
void take_device_for_mpi();

rank_placement placement_in(MPI_Comm comm);

inline bool mpi_is_finalised() {
  int flag = 0;
  MPI_Finalized(&flag);
  return flag != 0;
}

}  // namespace rhodes::detail
