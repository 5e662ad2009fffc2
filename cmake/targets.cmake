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
