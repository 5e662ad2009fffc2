# Writes OUTPUT: the headers ROOTS of the folder SOURCE, with all that they include, as strings.
cmake_minimum_required(VERSION 3.25)
string(REPLACE "," ";" waiting "${ROOTS}")
set(done "")
set(entries "")
while(waiting)
  list(POP_FRONT waiting header)
  if(header IN_LIST done)
    continue()
  endif()
  list(APPEND done ${header})
  file(READ ${SOURCE}/${header} content)
  string(APPEND entries "    {\"rhodes/${header}\", R\"embedded(${content})embedded\"},\n")
  # What NVRTC does not include is for the library's users, and not for kernels.
  string(REGEX REPLACE "#ifndef __CUDACC_RTC__\n(#include[^\n]*\n)+" "" content "${content}")
  string(REGEX MATCHALL "#include <rhodes/[^>]+" included "${content}")
  list(TRANSFORM included REPLACE "#include <rhodes/" "")
  list(APPEND waiting ${included})
endwhile()

string(SHA256 digest "${entries}")
file(WRITE ${OUTPUT} "#include <rhodes/core/jit/headers.hpp>

namespace rhodes::detail {

std::span<const embedded_header> embedded_headers() {
  static constexpr embedded_header all[] = {
${entries}  };
  return all;
}

std::string_view embedded_headers_digest() { return \"${digest}\"; }

}  // namespace rhodes::detail
")
string(REPLACE " " "\\ " folder "${SOURCE}")
string(REPLACE " " "\\ " target "${OUTPUT}")
list(TRANSFORM done PREPEND " ${folder}/")
string(JOIN "" dependencies ${done})
file(WRITE ${OUTPUT}.d "${target}:${dependencies}\n")
