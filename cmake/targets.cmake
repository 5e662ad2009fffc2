# Compiles a target's sources a few at a time, by folder, language and options. Most of a small
# file's time goes into the headers that it shares with its neighbours. Sources of one folder must
# therefore not use the same name for two things, even in unnamed namespaces.
function(rhodes_join_sources target)
  if(NOT RHODES_JOIN_SOURCES)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  set(kept "")
  foreach(source IN LISTS sources)
    get_property(options SOURCE ${source} PROPERTY COMPILE_OPTIONS)
    get_property(is_apart SOURCE ${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION)
    if(is_apart OR IS_ABSOLUTE ${source})
      list(APPEND kept ${source})
      continue()
    endif()
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET source EXTENSION extension)
    string(MAKE_C_IDENTIFIER "${folder}${extension}${options}" group)
    if(NOT DEFINED count_${group})
      set(count_${group} 0)
    endif()
    math(EXPR part "${count_${group}} / 10")
    math(EXPR count_${group} "${count_${group}} + 1")
    set(joined ${CMAKE_CURRENT_BINARY_DIR}/joined/${target}_${group}_${part}${extension})
    string(APPEND text_${joined} "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
    set_property(SOURCE ${joined} PROPERTY COMPILE_OPTIONS ${options}
      # GCC takes an included source for a header.
      $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>
      $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:GNU>>:-Xcompiler=-Wno-subobject-linkage>)
    list(APPEND all_joined ${joined})
  endforeach()
  list(REMOVE_DUPLICATES all_joined)
  foreach(joined IN LISTS all_joined)
    set(text text_${joined})
    file(CONFIGURE OUTPUT ${joined} CONTENT "${${text}}" @ONLY)
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES ${kept} ${all_joined})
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
# over the marching kernels, and makes them at most 15% faster.
function(rhodes_stencil_sources)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-Xcicc=-O2>)
endfunction()
