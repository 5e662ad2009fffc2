# Adds core/jit to the library, with the headers that kernels are compiled from at run time.
rhodes_glob(sources core/jit)
if(rhodes_with_cuda)
  list(REMOVE_ITEM sources core/jit/no_nvrtc.cpp)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
  set_source_files_properties(core/jit/nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS
    "RHODES_TOOLKIT_FOLDER=\"${CUDAToolkit_LIBRARY_DIR}\";RHODES_TOOLKIT_HEADERS=\"${toolkit_headers}\"")
else()
  list(REMOVE_ITEM sources core/jit/nvrtc.cpp)
endif()

set(roots
  integrators/events/watching.hpp
  rhs/gaussian/jobs.hpp rhs/gaussian/likelihood.cuh
  rhs/network/cpu_edge_stage.hpp rhs/network/cpu_stage.hpp rhs/network/kernels/across_members.cuh
  rhs/network/kernels/all_to_all.cuh rhs/network/kernels/balanced.cuh
  rhs/network/kernels/delayed.cuh rhs/network/kernels/pairwise.cuh
  rhs/network/kernels/product_team.cuh rhs/network/kernels/several_nodes.cuh
  rhs/network/kernels/delayed_team.cuh rhs/network/kernels/team.cuh
  rhs/stencil/cpu/apply.hpp rhs/stencil/inputs.hpp rhs/stencil/kernels/streaming.cuh rhs/stencil/kernels/apply.cuh
  rhs/stencil/kernels/tile.cuh rhs/stencil/kernels/trip.cuh
  rhs/stencil/fluxes.hpp rhs/stencil/block_shapes.hpp
  rhs/network/actions.hpp rhs/network/reductions.hpp rhs/stencil/actions.hpp
  rhs/system/forced_jobs.hpp methods/series_range.hpp integrators/recorder/loss.hpp
  rhs/system/cpu_lanes.hpp rhs/system/cpu_noisy_steps.hpp
  expressions/logarithms.hpp equations/events/event_site.hpp
  models/composite_covariance.hpp)
foreach(model IN LISTS rhodes_built_in_models)
  list(APPEND roots models/${model}.hpp)
endforeach()
list(JOIN roots "," roots)
set(embedded ${PROJECT_BINARY_DIR}/embedded_headers.cpp)
add_custom_command(OUTPUT ${embedded} DEPFILE ${embedded}.d VERBATIM
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/embed_headers.cmake
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DROOTS=${roots} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_LIST_DIR}/embed_headers.cmake)

rhodes_cold_sources(${sources} ${embedded})
