// The calls that refer to more of a model than their arguments. They throw `parse_error`.
#pragma once

#include <rhodes/rhs/symbolic/model.hpp>

#include <optional>

namespace rhodes::detail::symbolic {

/// The input that is this parameter, at the site in hand.
id looked_up(written_model& model, int input, id argument);

/// Empty unless `name` is that of a reduction.
std::optional<pass_kind> reduction_named(std::string_view name);
/// A reduction over all sites; empty for any other name.
std::optional<id> reduced(written_model& model, std::string_view name,
                          const std::vector<id>& arguments);

/// A system's variable or definition, with this `value`, at a time such as t - tau.
id at_earlier_time(written_model& model, std::string_view name, id value,
                   const std::vector<id>& arguments);

}  // namespace rhodes::detail::symbolic
