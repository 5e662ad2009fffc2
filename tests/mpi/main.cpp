#include "ranks.hpp"

#include <rhodes/mpi.hpp>
#include <rhodes/mpi/messenger.hpp>

namespace rhodes::test {
namespace {
communicator everyone;
}

const communicator& world() { return everyone; }

}  // namespace rhodes::test

int main(int argc, char** argv) {
  rhodes::detail::take_device_for_mpi();
  MPI_Init(&argc, &argv);
  rhodes::test::everyone = rhodes::mpi::world();
  if (rhodes::test::everyone.rank() > 0) GTEST_FLAG_SET(brief, true);
  ::testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  rhodes::test::everyone = {};
  MPI_Finalize();
  return status;
}
