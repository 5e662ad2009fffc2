#include <rhodes/core/jit/compilers.hpp>

#include <rhodes/core/errors.hpp>

namespace rhodes::detail {

std::string gpu_target(int /*architecture*/) { return "no GPU"; }

std::string compile_for_gpu(const code_request& /*wanted*/, int /*architecture*/) {
  throw device_error("this build of Rhodes has no CUDA");
}

}  // namespace rhodes::detail
