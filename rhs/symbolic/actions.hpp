// Writing the functions that rhs/actions.hpp calls.
#pragma once

#include <rhodes/methods/step_actions.hpp>
#include <rhodes/rhs/symbolic/source.hpp>

namespace rhodes::detail::symbolic {

/// `at_site` spells names with the state as `state`. Only a network has `at_edge`.
action_traits add_actions(struct_source& source, const spelling& at_site,
                          const spelling& at_edge = {});

}  // namespace rhodes::detail::symbolic
