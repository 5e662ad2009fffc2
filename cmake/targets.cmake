# Sets `result` to all sources under the folders given, as paths from the current folder.
function(rhodes_glob result)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE host)
  list(TRANSFORM ARGN APPEND /*.cu OUTPUT_VARIABLE device)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${host} ${device})
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Before 3.31 CMake groups no CUDA sources, and nvcc takes several seconds over each file's headers.
# So the source is grouped as C++, and the file that CMake writes for the group is compiled as CUDA.
function(rhodes_group_as_cuda target source group)
  foreach(setting SKIP_UNITY_BUILD_INCLUSION COMPILE_OPTIONS COMPILE_DEFINITIONS COMPILE_FLAGS
                  INCLUDE_DIRECTORIES)
    get_property(stays_alone SOURCE ${source} PROPERTY ${setting})
    if(stays_alone)
      return()
    endif()
  endforeach()
  set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
  set_source_files_properties(
    ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx
    PROPERTIES LANGUAGE CUDA)
endfunction()

# Turns on CMake's unity build, unless CMAKE_UNITY_BUILD is OFF, with a group for each folder and
# language. Sources of one folder must therefore not use one name for two things, even in unnamed
# namespaces. A source with options of its own stays alone.
function(rhodes_unity_build target)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "^[^/$]")
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "[^/]*\\." "" group ${source})
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    if(rhodes_with_cuda AND source MATCHES "\\.cu$" AND CMAKE_VERSION VERSION_LESS 3.31)
      rhodes_group_as_cuda(${target} ${source} ${group})
    endif()
  endforeach()
  # GCC takes an included source for a header.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:GNU>>:-Xcompiler=-Wno-subobject-linkage>)
endfunction()

# For a target of many files, each of which would take over a second to read these.
function(rhodes_precompile_headers target)
  foreach(header algorithm array charconv chrono cmath complex filesystem functional map memory mutex
                 numeric optional set span string variant vector)
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

# Adds sources in which nothing is hot to the engine. They compile in much less time at -O1.
function(rhodes_cold_sources)
  if(NOT TARGET rhodes_cold)
    add_library(rhodes_cold OBJECT)
    foreach(setting INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS)
      set_property(TARGET rhodes_cold PROPERTY ${setting} $<TARGET_PROPERTY:rhodes,${setting}>)
    endforeach()
    target_compile_options(rhodes_cold PRIVATE -O1)
    set_target_properties(rhodes_cold PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_sources(rhodes PRIVATE $<TARGET_OBJECTS:rhodes_cold>)
    rhodes_precompile_headers(rhodes_cold)
  endif()
  target_sources(rhodes_cold PRIVATE ${ARGN})
  rhodes_unity_build(rhodes_cold)
  rhodes_own_target(rhodes_cold)
endfunction()

# Applies the project's warnings to one of its own targets. Without CUDA, .cu files compile as C++.
function(rhodes_own_target target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>" "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${RHODES_WERROR})
  if(NOT rhodes_with_cuda)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()

# For files that compile a stencil. At its default level nvcc's optimiser takes five times as long
# over the streaming kernels, and makes them at most 15% faster.
function(rhodes_stencil_sources)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-Xcicc=-O2>)
endfunction()
