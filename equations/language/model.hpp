// What a model's text says, with every name resolved and every expression checked.
#pragma once

#include <rhodes/equations/language/source_span.hpp>
#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// Throws `input_error`, showing the place.
written_model understand(const std::shared_ptr<const source_text>& source);

}  // namespace rhodes::detail::symbolic
