find_package(benchmark REQUIRED)
find_package(CLI11 2.1 REQUIRED)

add_library(rhodes_workloads STATIC workloads.cpp)
target_link_libraries(rhodes_workloads PUBLIC rhodes::rhodes benchmark::benchmark)
rhodes_own_target(rhodes_workloads)

add_executable(rhodes_bench
  files.cpp gaussian.cu main.cpp noise.cpp peers/odeint_vector.cpp stencils.cpp subclasses.cu
  sweeps.cpp with_rhodes.cpp)
target_link_libraries(rhodes_bench PRIVATE rhodes_workloads)
rhodes_own_target(rhodes_bench)

add_executable(rhodes_sweep sweep.cpp)
target_link_libraries(rhodes_sweep PRIVATE rhodes::rhodes CLI11::CLI11)
rhodes_own_target(rhodes_sweep)

# Odeint's implicit steppers need uBLAS, which in older releases of Boost does not compile as C++20.
add_library(odeint_rosenbrock OBJECT odeint_rosenbrock.cpp)
set_target_properties(odeint_rosenbrock PROPERTIES CXX_STANDARD 17)
target_compile_options(odeint_rosenbrock PRIVATE -Wno-deprecated-declarations)
target_link_libraries(odeint_rosenbrock PRIVATE Boost::headers)
add_executable(rhodes_precision precision.cpp)
target_link_libraries(rhodes_precision PRIVATE rhodes::rhodes odeint_rosenbrock)
rhodes_own_target(rhodes_precision)

if(rhodes_with_cuda)
  add_executable(rhodes_curve curve.cu)
  target_link_libraries(rhodes_curve PRIVATE rhodes::rhodes CLI11::CLI11 CUDA::cusolver)
  rhodes_own_target(rhodes_curve)

  add_executable(rhodes_peers peers/batches.cu peers/main.cpp peers/networks.cu peers/stencils.cu)
  target_link_libraries(rhodes_peers PRIVATE rhodes_workloads CUDA::cusolver CUDA::cusparse)
  rhodes_unity_build(rhodes_peers)
  rhodes_own_target(rhodes_peers)
endif()
