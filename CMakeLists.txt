cmake_minimum_required(VERSION 3.25)
project(rhodes VERSION 0.1.0 DESCRIPTION "Ordinary differential equations on a GPU" LANGUAGES CXX)

set(RHODES_CUDA AUTO CACHE STRING "Build the GPU code: ON, OFF, or AUTO (if nvcc is found)")
option(RHODES_TESTS "Build the tests and examples" OFF)
option(RHODES_BENCH "Build the benchmarks" OFF)
option(RHODES_PYTHON "Build the Python package" OFF)
option(RHODES_MPI "Build rhodes::mpi, and let the program run under mpirun" OFF)
option(RHODES_INSTALL "Install and package Rhodes" ${PROJECT_IS_TOP_LEVEL})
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

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
if(POLICY CMP0167)
  cmake_policy(SET CMP0167 NEW)
endif()
find_package(Boost 1.74 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

# The engine. io/ is a library of its own, and rhodes::rhodes is both.
rhodes_glob(sources core linalg methods rhs integrators models)
list(FILTER sources EXCLUDE REGEX "^core/jit/|^rhs/symbolic/")
if(rhodes_with_cuda)
  list(REMOVE_ITEM sources core/device/no_gpu_backend.cpp)
else()
  list(FILTER sources EXCLUDE REGEX "^core/device/(cu|state_storage)|^linalg/dense/(resident|vendor)_")
endif()
add_library(rhodes STATIC ${sources})

include(cmake/built_in.cmake)
rhodes_built_in(network adaptive_kuramoto consensus diffusion fitzhugh_nagumo kuramoto sis
                stuart_landau swing wilson_cowan)
rhodes_built_in(stencil brusselator burgers cahn_hilliard ginzburg_landau gray_scott heat
                shallow_water wave)
rhodes_built_in(system lorenz robertson van_der_pol)

add_library(rhodes::engine ALIAS rhodes)
set_target_properties(rhodes PROPERTIES EXPORT_NAME engine POSITION_INDEPENDENT_CODE ON)
target_include_directories(rhodes PUBLIC
  $<BUILD_INTERFACE:${rhodes_include_dir}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(rhodes PUBLIC cxx_std_20)
target_link_libraries(rhodes PUBLIC Boost::headers PRIVATE OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
# A shared library is linked only to programs that call it, so the others start without it.
target_link_options(rhodes INTERFACE $<HOST_LINK:LINKER:--as-needed>)
# Only the library's own sources see these, so a program that links it does not need them.
target_include_directories(rhodes SYSTEM PRIVATE
  $<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>)
# These let a model's square roots and conditionals vectorise. They change no result.
target_compile_options(rhodes PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-math-errno,-fno-trapping-math>")

if(rhodes_with_cuda)
  set_source_files_properties(core/device/cublas.cpp core/device/cusolver.cpp core/device/cusparse.cpp PROPERTIES
    COMPILE_DEFINITIONS RHODES_TOOLKIT_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
  target_compile_definitions(rhodes PUBLIC RHODES_WITH_CUDA)
  target_link_libraries(rhodes PUBLIC CUDA::cudart_static CUDA::cublas)
  # Diagnostic 2908 is a lambda that captures the host's `this`, which faults on the GPU.
  target_compile_options(rhodes PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--diag-error=2908>")
endif()
include(cmake/jit.cmake)
include(cmake/equations.cmake)
# These are long to compile.
set_source_files_properties(core/device/state_storage.cu linalg/dense/resident_cholesky.cu
  linalg/dense/resident_pivoting.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
rhodes_precompile_headers(rhodes)
rhodes_unity_build(rhodes)
rhodes_own_target(rhodes)

# Another project builds the other parts only if it asks for them.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT RHODES_INSTALL)
  set(rhodes_on_request EXCLUDE_FROM_ALL)
endif()
include(cmake/file_libraries.cmake)
add_subdirectory(io ${rhodes_on_request})
add_library(rhodes_all INTERFACE)
add_library(rhodes::rhodes ALIAS rhodes_all)
set_target_properties(rhodes_all PROPERTIES EXPORT_NAME rhodes)
target_link_libraries(rhodes_all INTERFACE rhodes_io rhodes)
add_subdirectory(run EXCLUDE_FROM_ALL)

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
