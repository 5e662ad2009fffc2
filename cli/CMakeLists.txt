find_package(CLI11 2.1 REQUIRED)

rhodes_glob(sources .)
add_executable(rhodes_program ${sources})
# Nothing here is hot, and at this level it compiles in much less time.
target_compile_options(rhodes_program PRIVATE -O1)
set_target_properties(rhodes_program PROPERTIES OUTPUT_NAME rhodes)
target_link_libraries(rhodes_program PRIVATE rhodes_run CLI11::CLI11)
if(RHODES_MPI)
  target_link_libraries(rhodes_program PRIVATE rhodes::mpi)
endif()
rhodes_unity_build(rhodes_program)
rhodes_own_target(rhodes_program)
