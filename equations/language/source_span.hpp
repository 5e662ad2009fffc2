// A piece of a model's text, which can show a mistake in its line.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace rhodes::detail::symbolic {

struct source_text {
  std::string name;
  std::string content;  ///< In UTF-8.

  /// A message that shows the line of this byte, with a mark under it.
  [[nodiscard]] std::string show(std::size_t byte, const std::string& cause) const;
  /// Throws that as an `input_error`.
  [[noreturn]] void refuse(std::size_t byte, const std::string& cause) const;
};

struct source_span {
  std::string words;  ///< With its quotes and escapes resolved.
  std::shared_ptr<const source_text> source;
  std::size_t first = 0;  ///< The byte of the source at which it starts.

  /// `offset` is a byte of `words`.
  [[noreturn]] void refuse(const std::string& cause, std::size_t offset = 0) const;
};

/// Such as "; the nearest is 'sigma'". Empty unless one is near.
std::string nearest_among(std::span<const std::string> known, std::string_view name);

}  // namespace rhodes::detail::symbolic
