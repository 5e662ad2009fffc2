// Code that was compiled with the program, or that is compiled when it is first needed.
#pragma once

#include <cstddef>

namespace rhodes::detail {

class jit_code {
 public:
  virtual ~jit_code() = default;
  /// Compiles and loads it, the first time. It may throw.
  [[nodiscard]] virtual void* address() const = 0;
};

template <class Pointer>
class code_handle {
 public:
  code_handle() = default;
  code_handle(Pointer ready) : ready_(ready) {}
  /// `code` must outlive this.
  code_handle(const jit_code& code) : late_(&code) {}

  [[nodiscard]] Pointer get() const {
    return late_ != nullptr ? reinterpret_cast<Pointer>(late_->address()) : ready_;
  }
  bool operator==(std::nullptr_t) const { return ready_ == nullptr && late_ == nullptr; }

 private:
  Pointer ready_ = nullptr;
  const jit_code* late_ = nullptr;
};

/// A `__global__` function.
using kernel_handle = code_handle<const void*>;

/// A function for the CPU. `get` it before any threads start.
template <class... Arguments>
using cpu_handle = code_handle<void (*)(Arguments...)>;

}  // namespace rhodes::detail
