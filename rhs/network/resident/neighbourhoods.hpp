#pragma once

#include <rhodes/rhs/network/links.hpp>

namespace rhodes::detail {

/// A resident block reads its own nodes from shared memory, and others from the second-level cache.
/// This gives each node a thread, so that blocks of `threads` hold neighbours. It is empty if that
/// would bring too few more links within blocks.
std::vector<int> gather_neighbours(const incoming_links& links, int threads);

}  // namespace rhodes::detail
