// Complex values and vectors, written out as their real parts. All here throws `parse_error` for
// operands that do not go together.
#pragma once

#include <rhodes/expressions/graph.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace rhodes::detail::symbolic {

/// An operation of which some operand is compound.
id written_out(terms& all, operation kind, const std::vector<id>& operands, int which);

/// The functions that take such values apart, or make them. Empty for any other name.
std::optional<id> call_on_compounds(terms& all, std::string_view name,
                                    const std::vector<id>& given);
std::vector<std::string> compound_function_names();

}  // namespace rhodes::detail::symbolic
