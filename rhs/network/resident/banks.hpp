#pragma once

#include <rhodes/rhs/network/links.hpp>

namespace rhodes::detail {

/// Shared memory serves `lanes` neighbouring threads at once only if their places differ modulo
/// `lanes`, and a random graph's do not. This moves nodes within their group of `lanes`, so that
/// fewer collide, and returns each node's place.
std::vector<int> spread_over_banks(const incoming_links& links, int lanes);

}  // namespace rhodes::detail
