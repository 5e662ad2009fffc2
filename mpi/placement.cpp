#include <rhodes/mpi/messenger.hpp>

#include <rhodes/core/communicator.hpp>
#include <rhodes/core/device/backend.hpp>
#include <rhodes/core/errors.hpp>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace rhodes::detail {
namespace {

int count_core_sharers(MPI_Comm host, int size) {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(size);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, host);
  const auto sharers = std::ranges::count_if(all, [&own](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  });
  return std::max(1, static_cast<int>(sharers));
}

// Before version 5, Open MPI says how it was built, and not what the transport in use can do.
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT && OMPI_MAJOR_VERSION >= 5
constexpr bool can_ask_mpi = true;
bool ask_mpi() { return MPIX_Query_cuda_support() == 1; }
#else
constexpr bool can_ask_mpi = false;
bool ask_mpi() { return false; }
#endif

std::optional<bool> declared_cuda_aware() {
  const char* given = std::getenv("RHODES_CUDA_AWARE_MPI");
  return given != nullptr ? std::optional(given == std::string_view("1")) : std::nullopt;
}

// Open MPI does not wait for its copies on any GPU but the one that it began with.
std::optional<int> direct_device() {
  if (!declared_cuda_aware().value_or(ask_mpi())) return {};
  try {
    return current_device();
  } catch (const device_error&) {
    return {};
  }
}

}  // namespace

void take_device_for_mpi() {
  const std::optional<int> turn = launched_local_rank();
  if (!turn || !declared_cuda_aware().value_or(can_ask_mpi)) return;
  try {
    take_device(*turn);
  } catch (const device_error&) {
    // The context says why, if it needs a GPU.
    return;
  }
}

rank_placement placement_in(MPI_Comm comm) {
  rank_placement place{.direct_device = direct_device()};
  MPI_Comm_rank(comm, &place.rank);
  MPI_Comm_size(comm, &place.size);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, place.rank, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &place.local_rank);
  MPI_Comm_size(host, &place.local_size);
  place.core_sharers = count_core_sharers(host, place.local_size);
  MPI_Comm_free(&host);
  return place;
}

}  // namespace rhodes::detail
