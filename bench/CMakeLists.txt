find_package(benchmark REQUIRED)
find_package(CLI11 2.1 REQUIRED)

add_executable(rhodes_bench
  gaussian.cu main.cpp odeint_vector.cpp stencils.cpp sweeps.cpp with_rhodes.cpp workloads.cpp)
if(rhodes_with_cuda)
  target_sources(rhodes_bench PRIVATE odeint_thrust.cu)
endif()
target_link_libraries(rhodes_bench PRIVATE rhodes::rhodes benchmark::benchmark)
rhodes_own_target(rhodes_bench)

add_executable(rhodes_sweep sweep.cpp)
target_link_libraries(rhodes_sweep PRIVATE rhodes::rhodes CLI11::CLI11)
rhodes_own_target(rhodes_sweep)

add_executable(rhodes_precision precision.cpp)
target_link_libraries(rhodes_precision PRIVATE rhodes::rhodes)
rhodes_own_target(rhodes_precision)

if(rhodes_with_cuda)
  add_executable(rhodes_curve curve.cu)
  target_link_libraries(rhodes_curve PRIVATE rhodes::rhodes CLI11::CLI11 CUDA::cusolver)
  rhodes_own_target(rhodes_curve)
endif()
