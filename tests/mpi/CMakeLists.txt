# Every rank runs each of these tests, so CTest starts the whole program for each number of ranks.
add_executable(rhodes_mpi_tests communicator_test.cpp deep_halo_test.cpp grid_test.cpp main.cpp members_test.cpp network_test.cu
               own_stencil_test.cu)
target_include_directories(rhodes_mpi_tests PRIVATE ..)
target_compile_options(rhodes_mpi_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>
  $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-inline>)
target_link_libraries(rhodes_mpi_tests PRIVATE rhodes::mpi GTest::gtest)
rhodes_own_target(rhodes_mpi_tests)

foreach(ranks 1 2 3 4)
  add_test(NAME mpi.ranks_${ranks} COMMAND ${rhodes_mpirun} -n ${ranks} $<TARGET_FILE:rhodes_mpi_tests>)
  set_tests_properties(mpi.ranks_${ranks} PROPERTIES TIMEOUT 300 PROCESSORS ${ranks}
                       ENVIRONMENT ${rhodes_test_cache})
endforeach()
# Without this a rank reads a long message from its sender's memory, as it cannot across hosts.
set_property(TEST mpi.ranks_2 APPEND PROPERTY ENVIRONMENT
             OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_smsc=^cma,xpmem,knem)
