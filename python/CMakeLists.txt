execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(rhodes_python NB_SUPPRESS_WARNINGS
  batches.cpp fitting.cpp graphs.cpp models.cpp module.cpp runs.cpp solves.cpp sweeps.cpp)
target_link_libraries(rhodes_python PRIVATE rhodes_run)
# Other packages bring their own CUDA runtime.
target_link_options(rhodes_python PRIVATE LINKER:--exclude-libs,ALL)
rhodes_own_target(rhodes_python)
install(TARGETS rhodes_python DESTINATION rhodes COMPONENT python EXCLUDE_FROM_ALL)

# With build/python on its path, Python finds the package as it is in the checkout.
set(package ${CMAKE_CURRENT_BINARY_DIR}/rhodes)
set_target_properties(rhodes_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rhodes rhodes/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/rhodes/${module} ${package}/${module} SYMBOLIC)
endforeach()
