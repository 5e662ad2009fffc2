#pragma once

#include <rhodes/equations/language/document.hpp>
#include <rhodes/equations/language/scope.hpp>

namespace rhodes::detail::symbolic {

/// One entry of [[events]], once the model has its equations. `of_site` is what a site offers
/// beside its variables. Throws `input_error`, showing the place.
written_event read_event(const entry& whole, written_model& model, scope& names, uses of_site);

}  // namespace rhodes::detail::symbolic
