// The GPU code of built-in models. The library holds their headers, and NVRTC compiles the same
// structs that the CPU's code was made from.
#pragma once

#include <rhodes/core/jit/jit_module.hpp>
#include <rhodes/core/jit/kernel_list.hpp>

namespace rhodes::detail {

/// That of models/`header`.hpp, which follows `preamble`.
inline jit_module& built_in_code(const context& ctx, std::string_view header,
                                 std::string_view preamble = "") {
  return jit_modules::lasting().of(ctx,
                                   text(preamble, "#include <rhodes/models/", header, ".hpp>\n"));
}

/// The struct basic_NAME_equations is in models/NAME.hpp.
template <class Equations>
constexpr std::string_view header_of() {
  const std::string_view name = type_name<Equations>();
  const std::size_t first = name.find('_') + 1;
  return name.substr(first, name.rfind('_') - first);
}

}  // namespace rhodes::detail
