#pragma once

#include <rhodes/core/errors.hpp>

#include <cuda_runtime_api.h>

namespace rhodes::detail {

/// Throws a `device_error` that says what was being done, unless `status` is success.
inline void check_cuda(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Reported here, so that it does not surface again in the caller's code.
  throw device_error(text("CUDA failed while ", doing, ": ", cudaGetErrorString(status)));
}

}  // namespace rhodes::detail
