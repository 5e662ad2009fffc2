#pragma once

#include <rhodes/rhs/network/links.hpp>

namespace rhodes::detail {

/// The entries of a `panelled_matrix` of `links`, in which no two may join the same nodes. The last
/// panel is filled up.
template <real T>
buffer<T> dense_matrix(const context& ctx, const incoming_links& links, T absent,
                       int panel_rows = 1);

}  // namespace rhodes::detail
