#include <rhodes/core/device/backend.hpp>

namespace rhodes::detail {
namespace {
__global__ void nothing() {}
}  // namespace

// If the driver can load this kernel, the build has code for the GPU.
kernel_handle probe_kernel() { return reinterpret_cast<const void*>(&nothing); }

}  // namespace rhodes::detail
