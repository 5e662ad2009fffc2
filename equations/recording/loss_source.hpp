#pragma once

#include <rhodes/core/jit/compiled_loop.hpp>

#include <string>
#include <vector>

namespace rhodes::detail {

struct written_loss {
  std::vector<std::string> names;  ///< Its operands, in their order.
  compiled_loop terms;
};

/// An `adding_loss` for an expression. Throws `input_error`, showing the place.
written_loss compile_loss(const context& ctx, const std::string& words, bool in_float);

}  // namespace rhodes::detail
