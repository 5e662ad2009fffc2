// NVRTC and the system's compiler. Each makes one function of a source that includes only the
// embedded headers, and throws `device_error` if it cannot.
#pragma once

#include <memory>
#include <string>

namespace rhodes::detail {

/// A source with this line is optimised less for a GPU.
inline constexpr const char* hurry_mark = "// Hurried.\n";

struct code_request {
  std::string header;  ///< That which declares the function. The source includes it.
  std::string source;
  std::string function;  ///< Its name in C++, with all template arguments.
};

/// All but the request on which the code depends.
std::string gpu_target(int architecture);
std::string cpu_target();

/// The kernel's symbol, a line break, and its cubin.
std::string compile_for_gpu(const code_request& wanted, int architecture);

[[nodiscard]] bool has_cpu_compiler();

/// A shared library.
std::string compile_for_cpu(const code_request& wanted);

/// The function in such a library, which stays loaded while the pointer lives.
std::shared_ptr<void> load_function(const std::string& library);

}  // namespace rhodes::detail
