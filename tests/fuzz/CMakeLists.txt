# The readers alone, under libFuzzer and the sanitizers. scripts/fuzz builds this with clang.
cmake_minimum_required(VERSION 3.25)
project(rhodes_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/file_libraries.cmake)
include(${root}/cmake/io_sources.cmake)
include(${root}/cmake/language_sources.cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${root} ${PROJECT_BINARY_DIR}/include/rhodes SYMBOLIC)

set(sources ${rhodes_io_sources} core/ranks/communicator.cpp core/context.cpp core/device/cpu_backend.cpp core/errors.cpp
    core/device/machine.cpp core/device/no_gpu_backend.cpp core/device/threads.cpp core/view.cpp
    rhs/network/delays.cpp rhs/network/graph.cpp
    rhs/network/links.cpp integrators/checkpoint/stored.cpp)
list(FILTER sources EXCLUDE REGEX "result|figure|pictures|make_graph|output/(csv|npy|write)")
list(APPEND sources ${rhodes_language_sources} rhs/stencil/auxiliary_boundaries.cpp rhs/stencil/ghost_rules.cpp
     rhs/stencil/grid.cpp)
list(TRANSFORM sources PREPEND ${root})
add_executable(rhodes_fuzz libfuzzer.cpp targets.cpp ${sources})
set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_include_directories(rhodes_fuzz PRIVATE ${PROJECT_BINARY_DIR}/include)
target_include_directories(rhodes_fuzz SYSTEM PRIVATE ${rhodes_io_includes})
target_compile_definitions(rhodes_fuzz PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(rhodes_fuzz PRIVATE -O1 -gline-tables-only ${checks})
target_link_options(rhodes_fuzz PRIVATE ${checks})
target_link_libraries(rhodes_fuzz PRIVATE rhodes::file_libraries OpenMP::OpenMP_CXX)
# RapidJSON adds to a null pointer to see whether its empty stack has room.
set_source_files_properties(${root}io/graphs/node_link.cpp PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
