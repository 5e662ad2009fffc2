// A model's TOML, as plain entries in the order in which they are written.
#pragma once

#include <rhodes/equations/language/source_span.hpp>

#include <vector>

namespace rhodes::detail::symbolic {

inline constexpr std::size_t max_text_bytes = 1 << 20;

struct entry {
  enum class form { value, truth, list, table };

  source_span key;
  form kind = form::value;
  source_span value{};  ///< A string, or a number or a truth in words.
  std::vector<entry> entries{};
};

/// Throws `input_error`, showing the place, if it is not TOML.
std::vector<entry> entries_of(const std::shared_ptr<const source_text>& source);

}  // namespace rhodes::detail::symbolic
