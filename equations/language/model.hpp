// What a model's text says, with every name resolved and every expression checked.
#pragma once

#include <rhodes/equations/language/source_span.hpp>
#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// Each of `quantities` is an expression in the model's names, which may be complex or belong to
/// an edge. Their terms go to `found`. Throws `input_error`, showing the place.
written_model understand(const std::shared_ptr<const source_text>& source,
                         std::span<const std::string> quantities = {},
                         std::vector<id>* found = nullptr);

}  // namespace rhodes::detail::symbolic
