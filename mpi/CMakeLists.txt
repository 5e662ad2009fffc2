set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "")
find_package(MPI 3 REQUIRED COMPONENTS CXX GLOBAL)

add_library(rhodes_mpi STATIC messages.cpp messenger.cpp mpi.cpp outcome.cpp placement.cpp)
add_library(rhodes::mpi ALIAS rhodes_mpi)
set_target_properties(rhodes_mpi PROPERTIES EXPORT_NAME mpi POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(rhodes_mpi INTERFACE RHODES_WITH_MPI)
target_link_libraries(rhodes_mpi PUBLIC rhodes_all MPI::MPI_CXX)
rhodes_own_target(rhodes_mpi)
