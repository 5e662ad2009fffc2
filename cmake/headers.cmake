# Makes the source folders reachable as <rhodes/...>. Each may include only those before it.
set(rhodes_folders core linalg expressions methods rhs integrators models equations io run mpi)
set(rhodes_include_dir ${PROJECT_BINARY_DIR}/include)

file(MAKE_DIRECTORY ${rhodes_include_dir}/rhodes)
foreach(folder IN LISTS rhodes_folders)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${rhodes_include_dir}/rhodes/${folder} SYMBOLIC)
endforeach()

set(rhodes_top_headers "")
function(rhodes_top_header name body)
  set(path ${rhodes_include_dir}/rhodes/${name}.hpp)
  file(CONFIGURE OUTPUT ${path} CONTENT "#pragma once\n\n${body}\n")
  set(rhodes_top_headers ${rhodes_top_headers} ${path} PARENT_SCOPE)
endfunction()

rhodes_top_header(equations
  "#include <rhodes/equations/definition.hpp>\n#include <rhodes/equations/recorder.hpp>")
rhodes_top_header(linalg "#include <rhodes/linalg/linalg.hpp>")
rhodes_top_header(mpi "#include <rhodes/mpi/mpi.hpp>")
rhodes_top_header(odeint "#include <rhodes/integrators/odeint.hpp>")
rhodes_top_header(thrust "#include <rhodes/core/thrust.hpp>")
rhodes_top_header(version "#define RHODES_VERSION \"${PROJECT_VERSION}\"")
