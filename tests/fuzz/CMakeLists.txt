# The readers alone, under libFuzzer and the sanitizers. scripts/fuzz builds this with clang.
cmake_minimum_required(VERSION 3.25)
project(rhodes_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/file_libraries.cmake)
include(${root}/cmake/file_headers.cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${root} ${PROJECT_BINARY_DIR}/include/rhodes SYMBOLIC)

file(GLOB_RECURSE sources RELATIVE ${root} ${root}io/*.cpp ${root}equations/language/*.cpp)
list(FILTER sources EXCLUDE REGEX "result_|hdf5/results|results/(csv|npy|write|result)|figure|plots|make_graph|from_words")
list(APPEND sources core/context.cpp core/errors.cpp core/strings.cpp core/view.cpp core/device/cpu_backend.cpp
     core/device/machine.cpp core/device/no_gpu_backend.cpp core/device/threads.cpp core/ranks/communicator.cpp
     rhs/network/delays.cpp rhs/network/graph.cpp rhs/network/links.cpp rhs/stencil/auxiliary_boundaries.cpp
     rhs/stencil/ghost_rules.cpp rhs/stencil/grid.cpp integrators/checkpoint/stored.cpp
     expressions/formula.cpp expressions/functions.cpp expressions/graph.cpp expressions/simplify.cpp
     rhs/symbolic/timing.cpp equations/grid_words.cpp equations/value_words.cpp)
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
