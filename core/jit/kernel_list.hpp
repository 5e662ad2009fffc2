// What a family's list of kernels is written with. An entry is a C++ name such as
// `balanced_kernel<Coupling, T>`. The compiler of the file takes its address if it can; otherwise
// its spelling goes to a JIT module, after declarations of the names that it uses.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/core/jit/code_handle.hpp>

#include <initializer_list>
#include <string>
#include <string_view>

namespace rhodes::detail {

class jit_module;

/// Stands for a struct of equations that is written at run time, and that only the JIT's compilers
/// see.
struct generated_equations;

template <class X>
constexpr std::string_view type_name() {
  // GCC goes on to spell out the result's type, after a semicolon.
  const std::string_view whole = __PRETTY_FUNCTION__;
  const std::string_view rest = whole.substr(whole.find("X = ") + 4);
  return rest.substr(0,
                     rest.find(';') != std::string_view::npos ? rest.find(';') : rest.size() - 1);
}

/// A struct, for a name that becomes a type with that `value`.
struct jit_constant {
  std::string_view type;
  std::string_view initialiser;
};

/// A JIT module, and the names that entries may use. Without a module, all handles are null.
class jit_scope {
 public:
  explicit jit_scope(jit_module* code) : module_(code) {}

  /// `aliases` are separated by commas.
  void declare(std::string_view aliases, std::initializer_list<std::string_view> types);
  void declare(std::string_view constant, int value);
  void declare(std::string_view name, jit_constant value);
  /// NVRTC then takes a tenth of the time over long, unrolled code, but may leave arrays in memory.
  void hurry();
  [[nodiscard]] bool has_module() const { return module_ != nullptr; }
  [[nodiscard]] const jit_code* find(bool on_gpu, const char* header, const char* name) const;

 private:
  jit_module* module_;
  std::string declarations_;
};

/// Who compiles the entries of a list. `OnDemand` says whether the JIT also takes the CPU's.
template <bool OnDemand>
class list_compiler : public jit_scope {
 public:
  static constexpr bool cpu_on_demand = OnDemand;

  explicit list_compiler(jit_module* code = nullptr) : jit_scope(code) {}

  template <class... Types>
  [[nodiscard]] list_compiler with_types(std::string_view aliases) const {
    return with(aliases, std::initializer_list<std::string_view>{type_name<Types>()...});
  }
  template <class Meaning>
  [[nodiscard]] list_compiler with(std::string_view name, Meaning meaning) const {
    list_compiler wider = *this;
    wider.declare(name, meaning);
    return wider;
  }
};

/// For a struct in C++. GPU code comes from nvcc if it compiles the file, else from the module.
using struct_compiler = list_compiler<false>;
/// For `generated_equations`.
using generated_compiler = list_compiler<true>;

}  // namespace rhodes::detail

// NOLINTBEGIN(bugprone-macro-parentheses)

/// The same compiler, whose entries may also use these types by the names that they have here.
#define RHODES_WITH_TYPES(compiler, ...) compiler.template with_types<__VA_ARGS__>(#__VA_ARGS__)

/// The `kernel_handle` of an entry that `header` declares.
#ifdef __CUDACC__
#define RHODES_GPU_ENTRY(compiler, header, ...) \
  (static_cast<void>(compiler), ::rhodes::detail::kernel_handle(RHODES_KERNEL(__VA_ARGS__)))
#else
#define RHODES_GPU_ENTRY(compiler, header, ...) \
  ::rhodes::detail::kernel_handle::on_demand(compiler.find(true, header, #__VA_ARGS__))
#endif

/// A statement that sets a `cpu_handle` to such an entry.
#define RHODES_SET_CPU_ENTRY(handle, compiler, header, ...)             \
  if constexpr (std::remove_cvref_t<decltype(compiler)>::cpu_on_demand) \
    handle = *compiler.find(false, header, #__VA_ARGS__);               \
  else                                                                  \
    handle = &__VA_ARGS__

// NOLINTEND(bugprone-macro-parentheses)
