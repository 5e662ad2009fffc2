find_package(GTest REQUIRED)
find_library(LAPACKE_LIBRARY lapacke REQUIRED)
include(GoogleTest)

set(stencil_tests
  stencil/boundaries_test.cu stencil/fluxes_test.cu stencil/operators_test.cu
  stencil/passes_test.cu stencil/paths_test.cu)
rhodes_stencil_sources(${stencil_tests} support/forced_models.cu)

add_executable(rhodes_tests
  support/devices.cpp
  support/forced_models.cu
  support/problems.cu
  core/context_test.cpp
  core/machine_test.cpp
  core/math_test.cu
  linalg/accuracy_test.cpp
  linalg/matrices.cpp
  linalg/members_test.cpp
  methods/range_test.cpp
  methods/tableau_test.cpp
  rhs/arrangement_test.cpp
  rhs/choice_test.cpp
  rhs/edge_state_test.cu
  rhs/generators_test.cpp
  rhs/graph_test.cpp
  rhs/partition_test.cpp
  rhs/separable_test.cu
  rhs/network_test.cu
  rhs/parameters_test.cpp
  rhs/renumbering_test.cu
  rhs/subclass_test.cu
  rhs/sum_test.cu
  gaussian/fit_test.cpp
  gaussian/process_test.cu
  gaussian/score_test.cpp
  ${stencil_tests}
  stencil/solving_test.cpp
  integrators/adaptive_test.cpp
  integrators/batch_test.cpp
  integrators/checkpoint_test.cu
  integrators/chunks_test.cpp
  integrators/compare_test.cpp
  integrators/event_edges_test.cu
  integrators/events_test.cu
  integrators/fixed_test.cpp
  integrators/identity_test.cpp
  integrators/integrator_test.cpp
  integrators/observables_test.cu
  integrators/odeint_test.cpp
  integrators/order_test.cpp
  integrators/rank_chunks_test.cpp
  integrators/solve_test.cpp
  integrators/stiff_test.cu
  integrators/sweep_test.cu
  integrators/symplectic_test.cu
  integrators/time_test.cu
  forcing/actions_test.cu
  forcing/delay_paths_test.cpp
  forcing/delay_theory_test.cpp
  forcing/noise_paths_test.cpp
  forcing/noise_theory_test.cpp
  models/kuramoto_test.cpp
  models/stencil_theory_test.cpp
  models/theory_test.cpp
  fuzz/targets.cpp
  io/archives_test.cpp
  io/array_formats_test.cpp
  io/damage_test.cpp
  io/delays_test.cpp
  io/edge_list_test.cpp
  io/graph_formats_test.cpp
  io/labels_test.cpp
  io/network_formats_test.cpp
  io/read_graph_test.cpp
  io/result_test.cpp
  io/saved_tables_test.cpp
  io/table_test.cpp
  io/values_test.cpp
  equations/language_test.cpp
  expressions/trace_abilities_test.cpp
  expressions/trace_test.cpp
  c/interface_test.cpp
  cli/fit_test.cpp
  cli/forcing_test.cpp
  cli/grid_test.cpp
  cli/outputs_test.cpp
  cli/program_test.cpp
  cli/resume_test.cpp
  cli/sweep_test.cpp
  cli/tables_test.cpp
  cli/text_test.cpp)
if(rhodes_with_cuda)
  target_sources(rhodes_tests PRIVATE core/foreign_test.cu integrators/thrust_test.cu models/nvrtc_test.cpp)
endif()
if(RHODES_MPI)
  add_subdirectory(mpi)
  target_sources(rhodes_tests PRIVATE cli/ranks_test.cpp)
  list(JOIN rhodes_mpirun " " launcher)
  set_source_files_properties(cli/ranks_test.cpp PROPERTIES
    COMPILE_DEFINITIONS RHODES_DEFAULT_TEST_MPIRUN="${launcher}")
endif()
target_include_directories(rhodes_tests PRIVATE .)
target_compile_definitions(rhodes_tests PRIVATE
  RHODES_DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data"
  RHODES_DEFAULT_TEST_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/io/samples")
# Host-only test code compiles in half the time this way, and only one file has hot loops.
target_compile_options(rhodes_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
set_source_files_properties(linalg/matrices.cpp PROPERTIES COMPILE_OPTIONS "-O2;${OpenMP_CXX_FLAGS}"
  SKIP_PRECOMPILE_HEADERS ON)
target_precompile_headers(rhodes_tests PRIVATE <gtest/gtest.h> <rhodes/integrators/sweep.hpp> <filesystem>)
# These do little on the CPU, and most of their build would go into optimising that.
set_property(SOURCE core/foreign_test.cu integrators/thrust_test.cu stencil/operators_test.cu
  APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-inline>)
target_link_libraries(rhodes_tests PRIVATE rhodes::rhodes rhodes::rhodes_c rhodes::file_libraries
  GTest::gtest_main ${LAPACKE_LIBRARY})
rhodes_own_target(rhodes_tests)
add_dependencies(rhodes_tests rhodes_program connectome)
set(discovery DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300 ENVIRONMENT ${rhodes_test_cache})
set(fills_the_card ForeignGpu.WorkspacesFitInWhatOthersLeave)
gtest_discover_tests(rhodes_tests TEST_FILTER -Ranks.*:${fills_the_card} ${discovery})
gtest_discover_tests(rhodes_tests TEST_FILTER ${fills_the_card} ${discovery} RUN_SERIAL TRUE)
# A rank that shares its core with another test keeps the others waiting at every message.
gtest_discover_tests(rhodes_tests TEST_FILTER Ranks.* ${discovery} PROCESSORS 4)

if(RHODES_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS bench/test_*.py docs/test_*.py python/test_*.py release/*/test_*.py)
  foreach(file IN LISTS python_tests)
    cmake_path(RELATIVE_PATH file OUTPUT_VARIABLE name)
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -q ${file})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
      "PYTHONPATH=${PROJECT_BINARY_DIR}/python;RHODES_PROGRAM=$<TARGET_FILE:rhodes_program>;${rhodes_test_cache}")
  endforeach()
endif()

foreach(case SOLVE_PRECISION EVALUATE_PRECISION NOISE_FORM)
  add_test(NAME compile_error.${case}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${case} -I${rhodes_include_dir}
                   ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/misuse.cpp)
  set_tests_properties(compile_error.${case} PROPERTIES
                       PASS_REGULAR_EXPRESSION "have the model's precision|`noise` is a const template")
endforeach()

add_executable(only_solves linking/only_solves.cpp)
target_compile_options(only_solves PRIVATE -O0)
target_link_libraries(only_solves PRIVATE rhodes::rhodes)
rhodes_own_target(only_solves)
add_test(NAME linking.only_solves COMMAND only_solves ${PROJECT_SOURCE_DIR}/examples/models/lorenz.toml)
set_tests_properties(linking.only_solves PROPERTIES ENVIRONMENT ${rhodes_test_cache})

foreach(case "BRANCH;write rhodes::where" "NUMBER;keep it as T" "PLAIN_PARAMETER;template parameter")
  list(POP_FRONT case name)
  add_test(NAME compile_error.TRACED_${name}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${name} -I${rhodes_include_dir}
                   ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/tracing.cpp)
  set_tests_properties(compile_error.TRACED_${name} PROPERTIES
                       PASS_REGULAR_EXPRESSION "static assertion failed[^\n]*${case}")
endforeach()

add_subdirectory(devices)
add_subdirectory(release)
