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
  code_handle(const jit_code& code) : on_demand_(&code) {}
  /// The same, or a null handle.
  static code_handle on_demand(const jit_code* code) {
    return code != nullptr ? code_handle(*code) : code_handle();
  }

  [[nodiscard]] Pointer get() const {
    return on_demand_ != nullptr ? reinterpret_cast<Pointer>(on_demand_->address()) : ready_;
  }
  bool operator==(std::nullptr_t) const { return ready_ == nullptr && on_demand_ == nullptr; }

 private:
  Pointer ready_ = nullptr;
  const jit_code* on_demand_ = nullptr;
};

/// A `__global__` function.
using kernel_handle = code_handle<const void*>;

/// A function for the CPU. `get` it before any threads start.
template <class... Arguments>
using cpu_handle = code_handle<void (*)(Arguments...)>;

}  // namespace rhodes::detail
