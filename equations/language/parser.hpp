// From the words of an expression to its terms; docs/equations.md gives the grammar.
#pragma once

#include <rhodes/equations/language/source_span.hpp>
#include <rhodes/expressions/graph.hpp>

namespace rhodes::detail::symbolic {

/// What names mean. Its functions may throw `parse_error`, which is then shown at the name.
class vocabulary {
 public:
  /// Of brackets, calls, signs and definitions that are used before they stand.
  static constexpr int max_nesting = 100;

  virtual ~vocabulary() = default;

  virtual id value_of(std::string_view name) = 0;
  virtual id call(std::string_view name, std::vector<id> arguments) = 0;

  int nesting = 0;
};

/// The expressions between commas, from `offset` on. Throws `input_error`, showing the place.
std::vector<id> parse_list(const source_span& written, std::size_t offset, terms& all,
                           vocabulary& names);

/// The same for one.
id parse(const source_span& written, terms& all, vocabulary& names);

}  // namespace rhodes::detail::symbolic
