# Adds the expression graph, the programs that are written from it, and the text language.
find_path(RHODES_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
rhodes_glob(sources expressions rhs/symbolic equations)
rhodes_cold_sources(${sources})
set_source_files_properties(equations/language/document.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT RHODES_TOML_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  set_source_files_properties(equations/language/document.cpp PROPERTIES
    COMPILE_FLAGS "-isystem \"${RHODES_TOML_INCLUDE_DIR}\"")
endif()
