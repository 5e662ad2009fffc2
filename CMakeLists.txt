cmake_minimum_required(VERSION 3.25)
project(rhodes VERSION 0.1.0 DESCRIPTION "Ordinary differential equations on a GPU" LANGUAGES CXX)

set(RHODES_CUDA AUTO CACHE STRING "Build the GPU code: ON, OFF, or AUTO (if nvcc is found)")
option(RHODES_TESTS "Build the tests and examples" OFF)
option(RHODES_BENCH "Build the benchmarks" OFF)
option(RHODES_PYTHON "Build the Python package" OFF)
option(RHODES_MPI "Build rhodes::mpi, and let the program run under mpirun" OFF)
option(RHODES_INSTALL "Install and package Rhodes" ${PROJECT_IS_TOP_LEVEL})
option(RHODES_JOIN_SOURCES "Compile small sources together, which is faster" ON)
option(RHODES_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  message(WARNING "Rhodes will be slow without optimisation: set CMAKE_BUILD_TYPE to Release")
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(cmake/cuda.cmake)
# For a project that builds Rhodes within itself, as rhodes-config.cmake gives them to the others.
set(rhodes_WITH_CUDA ${rhodes_with_cuda} CACHE INTERNAL "")
set(rhodes_WITH_MPI ${RHODES_MPI} CACHE INTERNAL "")
include(cmake/targets.cmake)
include(cmake/headers.cmake)

find_package(OpenMP REQUIRED COMPONENTS CXX)
if(POLICY CMP0167)
  cmake_policy(SET CMP0167 NEW)
endif()
find_package(Boost 1.74 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
include(cmake/file_libraries.cmake)
include(cmake/io_sources.cmake)

add_library(rhodes STATIC
  core/ranks/communicator.cpp
  core/context.cpp
  core/device/cpu_backend.cpp
  core/errors.cpp
  core/device/machine.cpp
  core/state.cpp
  core/device/threads.cpp
  core/view.cpp
  linalg/dense/cpu_factor.cpp
  linalg/dense/cpu_solve.cpp
  linalg/linalg.cu
  linalg/report.cpp
  linalg/dense/shape.cpp
  methods/chebyshev.cpp
  methods/coefficients.cpp
  methods/method.cpp
  methods/noise.cpp
  methods/method_spec.cpp
  methods/stability_region.cpp
  methods/time.cpp
  rhs/halo.cu
  rhs/parameters.cpp
  rhs/parts.cpp
  rhs/rhs.cpp
  rhs/sum.cu
  rhs/gaussian/in_memory.cu
  rhs/gaussian/process.cpp
  rhs/gaussian/score_flow.cu
  rhs/network/banks.cpp
  rhs/network/choice.cpp
  rhs/network/delayed_residence.cpp
  rhs/network/delays.cpp
  rhs/network/formulations/balanced.cpp
  rhs/network/formulations/blocked.cu
  rhs/network/formulations/engine.cpp
  rhs/network/formulations/matrices.cu
  rhs/network/formulations/products.cpp
  rhs/network/generators.cpp
  rhs/network/graph.cpp
  rhs/network/links.cpp
  rhs/network/neighbourhoods.cpp
  rhs/network/network.cpp
  rhs/network/partition.cpp
  rhs/network/regular_graph.cpp
  rhs/network/renumbering.cpp
  rhs/network/residence.cpp
  rhs/network/separation_check.cpp
  rhs/network/split.cpp
  rhs/network/stored_delays.cpp
  rhs/stencil/auxiliary_boundaries.cpp
  rhs/stencil/curved_boundaries.cpp
  rhs/stencil/domain.cpp
  rhs/stencil/ghost_rules.cpp
  rhs/stencil/grid.cpp
  rhs/stencil/temporal_blocking.cpp
  rhs/stencil/slab.cu
  rhs/stencil/stencil.cpp
  rhs/stencil/apply.cu
  rhs/system/system.cpp
  integrators/drivers/adaptive_loop.cpp
  integrators/drivers/graph_loop.cu
  integrators/compare.cpp
  integrators/steppers/controlled_pair.cpp
  integrators/checks/diagnosis.cpp
  integrators/events/event_set.cu
  integrators/steppers/fast_stepping.cpp
  integrators/drivers/field_scales.cu
  integrators/fit/fit.cu
  integrators/drivers/fixed_loop.cpp
  integrators/drivers/noise_and_delays.cpp
  integrators/drivers/history.cu
  integrators/drivers/input_source.cu
  integrators/integrator.cpp
  integrators/drivers/lockstep_engine.cu
  integrators/steppers/low_storage.cpp
  integrators/drivers/member_batch.cpp
  integrators/checks/member_checks.cu
  integrators/drivers/noise_source.cpp
  integrators/odeint/methods.cpp
  integrators/checks/resolution.cu
  integrators/steppers/rkc.cpp
  integrators/steppers/rosenbrock.cpp
  integrators/drivers/rosenbrock_engine.cu
  integrators/steppers/rosenbrock_stages.cu
  integrators/plan.cpp
  integrators/drivers/schedule.cpp
  integrators/solve.cpp
  integrators/drivers/solver.cpp
  integrators/checks/stability.cpp
  integrators/steppers/stage_sequence.cpp
  integrators/steppers/symplectic.cpp
  integrators/drivers/tolerances.cu
  integrators/drivers/trajectory.cpp
  integrators/vectors/vector_norms.cu
  integrators/vectors/vector_ops.cu
  integrators/checkpoint/identity.cpp
  integrators/checkpoint/checkpointer.cpp
  integrators/checkpoint/archive.cpp
  integrators/checkpoint/streamed_gather.cpp
  integrators/checkpoint/problem.cpp
  integrators/checkpoint/stored.cpp
  integrators/sweep/across_ranks.cpp
  integrators/sweep/host_saves.cpp
  integrators/sweep/members.cpp
  integrators/sweep/rank_chunks.cpp
  integrators/sweep/result.cpp
  integrators/sweep/runner.cu
  integrators/sweep/sweep.cpp
  integrators/sweep/variation.cu
  models/covariance_plan.cpp
  models/covariances.cpp
  models/gp.cu
  models/observables.cu
  models/summaries.cu
  ${rhodes_io_sources})

include(cmake/built_in.cmake)
rhodes_built_in(network adaptive_kuramoto consensus diffusion fitzhugh_nagumo kuramoto sis
                stuart_landau swing wilson_cowan)
rhodes_built_in(stencil brusselator burgers cahn_hilliard ginzburg_landau gray_scott heat
                shallow_water wave)
rhodes_built_in(system lorenz robertson van_der_pol)

set_source_files_properties(integrators/odeint/methods.cpp PROPERTIES COMPILE_OPTIONS -fno-access-control)
add_library(rhodes::rhodes ALIAS rhodes)
set_target_properties(rhodes PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(rhodes PUBLIC
  $<BUILD_INTERFACE:${rhodes_include_dir}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(rhodes PUBLIC cxx_std_20)
target_link_libraries(rhodes PUBLIC Boost::headers PRIVATE OpenMP::OpenMP_CXX rhodes::file_libraries
  ${CMAKE_DL_LIBS})
# A shared library is linked only to programs that call it, so the others start without it.
target_link_options(rhodes INTERFACE $<HOST_LINK:LINKER:--as-needed>)
# Only the library's own sources see these, so a program that links it does not need them.
target_include_directories(rhodes SYSTEM PRIVATE ${rhodes_io_includes}
  $<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>)
# These let a model's square roots and conditionals vectorise. They change no result.
target_compile_options(rhodes PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-math-errno,-fno-trapping-math>")

if(rhodes_with_cuda)
  target_sources(rhodes PRIVATE
    core/device/cublas.cpp core/device/cuda_backend.cpp core/device/cuda_devices.cpp core/device/cuda_memory.cpp
    core/device/cuda_probe.cu core/device/cusolver.cpp core/device/cusparse.cpp core/device/state_storage.cu
    linalg/dense/resident_cholesky.cu linalg/dense/resident_pivoting.cu linalg/dense/resident_substitution.cu
    linalg/dense/vendor_cholesky.cu linalg/dense/vendor_lu.cu linalg/dense/vendor_solve.cu)
  set_source_files_properties(core/device/cublas.cpp core/device/cusolver.cpp core/device/cusparse.cpp PROPERTIES
    COMPILE_DEFINITIONS RHODES_TOOLKIT_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
  target_compile_definitions(rhodes PUBLIC RHODES_WITH_CUDA)
  target_link_libraries(rhodes PUBLIC CUDA::cudart_static CUDA::cublas)
  # Diagnostic 2908 is a lambda that captures the host's `this`, which faults on the GPU.
  target_compile_options(rhodes PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--diag-error=2908>")
else()
  target_sources(rhodes PRIVATE core/device/no_gpu_backend.cpp)
endif()
include(cmake/equations.cmake)
# These are long to compile, have definitions of their own, or bring a library that few programs need.
set_source_files_properties(
  core/device/cublas.cpp core/device/cuda_backend.cpp core/device/cuda_devices.cpp core/device/cuda_memory.cpp
  core/device/cusolver.cpp core/device/cusparse.cpp core/device/state_storage.cu
  linalg/dense/resident_cholesky.cu linalg/dense/resident_pivoting.cu equations/compiling/nvrtc.cpp
  equations/language/document.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
rhodes_join_sources(rhodes)
rhodes_own_target(rhodes)

if(RHODES_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  add_subdirectory(python)
endif()
# A wheel holds only the Python package.
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  return()
endif()

if(RHODES_MPI)
  add_subdirectory(mpi)
endif()
# Another project builds these only if it asks for them.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT RHODES_INSTALL)
  set(rhodes_on_request EXCLUDE_FROM_ALL)
endif()
find_package(CLI11 2.1 QUIET)
if(CLI11_FOUND OR NOT rhodes_on_request)
  add_subdirectory(cli ${rhodes_on_request})
endif()
add_subdirectory(c ${rhodes_on_request})
if(RHODES_INSTALL)
  include(cmake/install.cmake)
  include(cmake/package.cmake)
endif()

if(RHODES_TESTS)
  enable_testing()
  set(rhodes_test_cache RHODES_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
  if(RHODES_MPI)
    include(cmake/mpirun.cmake)
  endif()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(RHODES_BENCH)
  add_subdirectory(bench)
endif()
