find_package(CLI11 2.1 REQUIRED)

add_executable(rhodes_program
  columns.cpp compare.cpp fit.cpp info.cpp launch.cpp main.cpp members.cpp
  options.cpp outputs.cpp progress_bar.cpp run.cpp save_spool.cpp set_up.cpp solve.cpp solve_picture.cpp
  stored_run.cpp supervisor.cpp sweep.cpp sweep_picture.cpp)
# Nothing here is hot, and at this level it compiles in much less time.
target_compile_options(rhodes_program PRIVATE -O1)
set_target_properties(rhodes_program PROPERTIES OUTPUT_NAME rhodes)
target_link_libraries(rhodes_program PRIVATE rhodes::rhodes CLI11::CLI11)
if(RHODES_MPI)
  target_link_libraries(rhodes_program PRIVATE rhodes::mpi)
endif()
rhodes_join_sources(rhodes_program)
rhodes_own_target(rhodes_program)
