// Finding `send` and `receive` for a network's edges, by writing each as a sum of products
// f(own) * weight * g(other).
#pragma once

#include <rhodes/expressions/graph.hpp>

#include <optional>

namespace rhodes::detail::symbolic {

/// Its terms name a node's values with no end.
struct separation {
  std::vector<id> messages;
  /// For each edge sum. In these, `edge_sum` k is the sum of message k, and `weight` that of the
  /// weights.
  std::vector<id> sums;
};

/// Empty unless there is such a form that cancels no worse than a difference does. Without
/// `weighted`, the edges do not name the weight, and the form holds where all weights are 1.
std::optional<separation> separate(terms& all, std::span<const id> edges, bool weighted);

}  // namespace rhodes::detail::symbolic
