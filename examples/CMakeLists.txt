# Each example checks its own answer, and so is a test.
foreach(source forced_decay.cu own_coupling.cu reactor.cu separable.cu vorticity.cu with_odeint.cpp)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE rhodes::rhodes)
  rhodes_own_target(${name})
  add_test(NAME example.${name} COMMAND ${name})
endforeach()
rhodes_stencil_sources(reactor.cu vorticity.cu)

find_library(FFTW_LIBRARY fftw3 REQUIRED)
target_link_libraries(vorticity PRIVATE ${FFTW_LIBRARY} $<TARGET_NAME_IF_EXISTS:CUDA::cufft>)
