#pragma once

#include <rhodes/equations/language/source_span.hpp>

#include <vector>

namespace rhodes::detail::symbolic {

struct token {
  enum class form { number, name, sign, end };

  form kind = form::end;
  /// A sign has one spelling, whichever way it was written.
  std::string_view spelling{};
  std::size_t offset = 0;
  double value = 0;
  bool is_imaginary = false;  ///< As 2j is.
};

/// Those of `words` from `offset` on, which they refer to, and then an end. Throws `input_error`.
std::vector<token> tokens_of(const source_span& written, std::size_t offset);

/// Letters of any script, digits after the first, and underscores; and not a word such as "if".
[[nodiscard]] bool is_name(std::string_view word);

}  // namespace rhodes::detail::symbolic
