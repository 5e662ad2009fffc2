# Files and plots. It is static, so a program that calls none of it loads none of its libraries.
include(${PROJECT_SOURCE_DIR}/cmake/file_headers.cmake)
rhodes_glob(sources .)
add_library(rhodes_io STATIC ${sources})
set_target_properties(rhodes_io PROPERTIES EXPORT_NAME io POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(rhodes_io PUBLIC rhodes PRIVATE rhodes::file_libraries OpenMP::OpenMP_CXX)
target_include_directories(rhodes_io SYSTEM PRIVATE ${rhodes_io_includes})
# GCC 12 sees overlaps in std::string's own code that cannot happen.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(rhodes_io PRIVATE -Wno-restrict)
endif()
rhodes_precompile_headers(rhodes_io)
rhodes_unity_build(rhodes_io)
rhodes_own_target(rhodes_io)
