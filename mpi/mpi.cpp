#include <rhodes/mpi/mpi.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/mpi/messenger.hpp>

namespace rhodes::mpi {
namespace {

using detail::require;

class initialisation {
 public:
  initialisation() {
    detail::take_device_for_mpi();
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  }
  initialisation(const initialisation&) = delete;
  initialisation& operator=(const initialisation&) = delete;
  ~initialisation() {
    if (!detail::mpi_is_finalised()) MPI_Finalize();
  }
};

bool is_initialised() {
  int flag = 0;
  MPI_Initialized(&flag);
  return flag != 0;
}

communicator over(MPI_Comm comm, const std::shared_ptr<void>& life) {
  require(is_initialised() && !detail::mpi_is_finalised(),
          "MPI is not initialised, or has been finalised");
  require(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
  int is_inter = 0;
  int size = 0;
  MPI_Comm_test_inter(comm, &is_inter);
  MPI_Comm_size(comm, &size);
  require(is_inter == 0, "the communicator joins two groups: merge them first");
  return size == 1 ? communicator() : communicator(detail::open_messenger(comm, life));
}

}  // namespace

communicator world() {
  // MPI is the process's, and must outlive every communicator that this has given.
  static std::weak_ptr<initialisation> ours;
  if (is_initialised()) return over(MPI_COMM_WORLD, ours.lock());
  const int launched = detail::launched_processes();
  if (launched == 1) return {};
  const auto life = std::make_shared<initialisation>();
  ours = life;
  communicator all = over(MPI_COMM_WORLD, life);
  require(all.size() > 1, launched,
          " processes were started, but MPI does not join them: use mpirun, or srun --mpi=pmix. "
          "With RHODES_ALONE=1 each runs on its own");
  return all;
}

communicator ranks_of(MPI_Comm comm) { return over(comm, nullptr); }

}  // namespace rhodes::mpi
