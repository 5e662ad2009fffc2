// The statuses and handles of CUDA's runtime and libraries.
#pragma once

#include <rhodes/core/errors.hpp>

#include <memory>

namespace rhodes::bench {

inline void succeed(int status) {
  if (status != 0) throw device_error(detail::text("the vendor's call gave the status ", status));
}

/// The handle that `create` writes through its first argument.
template <class Status, class Handle, class... Parameters, class Destroy, class... Arguments>
auto owned(Status (*create)(Handle**, Parameters...), Destroy destroy, Arguments... arguments) {
  Handle* handle = nullptr;
  succeed(create(&handle, arguments...));
  return std::unique_ptr<Handle, Destroy>(handle, destroy);
}

}  // namespace rhodes::bench
