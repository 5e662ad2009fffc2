# Each example checks its own answer, and so is a test.
set(examples basin_stability.cpp batched.cu bouncing_ball.cu fisher.cu forced_decay.cu lyapunov.cu
             mean_field.cu nudged_field.cpp own_coupling.cu own_covariance.cu pendulum.cu reactor.cu resumable.cpp
             separable.cu synchronisation.cpp tour.cpp traced.cpp tripping_lines.cu vorticity.cu with_odeint.cpp)
if(rhodes_with_cuda)
  list(APPEND examples foreign_memory.cu)
endif()
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE rhodes::rhodes)
  rhodes_own_target(${name})
  add_test(NAME example.${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT ${rhodes_test_cache})
endforeach()

if(RHODES_MPI)
  add_executable(across_ranks across_ranks.cpp)
  target_link_libraries(across_ranks PRIVATE rhodes::mpi)
  rhodes_own_target(across_ranks)
  add_test(NAME example.across_ranks COMMAND ${rhodes_mpirun} -n 3 $<TARGET_FILE:across_ranks>)
endif()

enable_language(C)
add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE rhodes::rhodes_c m)
add_test(NAME example.from_c COMMAND from_c)
set_tests_properties(example.from_c PROPERTIES ENVIRONMENT ${rhodes_test_cache})
find_program(JULIA julia)
if(JULIA)
  add_test(NAME example.from_julia
           COMMAND ${JULIA} ${CMAKE_CURRENT_SOURCE_DIR}/from_julia.jl $<TARGET_FILE:rhodes_c>)
  set_tests_properties(example.from_julia PROPERTIES ENVIRONMENT ${rhodes_test_cache})
endif()

# This one takes files, and tests/cli gives it some.
add_executable(connectome connectome.cpp)
target_link_libraries(connectome PRIVATE rhodes::rhodes)
rhodes_own_target(connectome)

rhodes_stencil_sources(fisher.cu reactor.cu vorticity.cu)

find_library(FFTW_LIBRARY fftw3 REQUIRED)
target_link_libraries(vorticity PRIVATE ${FFTW_LIBRARY} $<TARGET_NAME_IF_EXISTS:CUDA::cufft>)
