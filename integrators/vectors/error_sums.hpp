#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/integrators/vectors/error_norm.hpp>

#include <vector>

namespace rhodes::detail {

/// The total of each member's terms over all ranks, in an order that the sizes alone fix. It waits.
/// `room` is in the context's memory, and has a place for each member.
template <real T>
std::vector<error_powers> sum_errors(const context& ctx, const weighed_error<T>& terms,
                                     view<error_powers> room);

}  // namespace rhodes::detail
