add_library(rhodes_c SHARED rhodes.cpp)
add_library(rhodes::rhodes_c ALIAS rhodes_c)
set_target_properties(rhodes_c PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(rhodes_c INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(rhodes_c PRIVATE -O1)
target_link_libraries(rhodes_c PRIVATE rhodes_run)
target_link_options(rhodes_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
rhodes_own_target(rhodes_c)
