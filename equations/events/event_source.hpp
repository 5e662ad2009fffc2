#pragma once

#include <rhodes/rhs/symbolic/model.hpp>

namespace rhodes::detail::symbolic {

/// The struct whose functions event_site.hpp calls.
std::string source_of_events(const written_model& model, bool in_float);

}  // namespace rhodes::detail::symbolic
