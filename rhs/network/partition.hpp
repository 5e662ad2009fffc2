// One rank's rows of a graph. Every rank works out the same cuts, so none has to ask another.
#pragma once

#include <rhodes/rhs/halo.hpp>
#include <rhodes/rhs/network/links.hpp>

namespace rhodes::detail {

struct graph_part {
  /// The user's number of each own node, and then of each ghost.
  std::vector<int> nodes;
  /// Into the own nodes. A source is a place in `nodes`, and a position one in `link_numbers`.
  incoming_links links;
  /// Where the links are numbered: each one's place among those of the whole graph, rising.
  std::vector<index_t> link_numbers;
  halo_plan halo;
};

/// Cuts the nodes into runs of even work: in the user's order or in `locality_order`, whichever
/// cuts fewer links. A row keeps the order of its links, and so the rounding of its sum.
graph_part part_of(const incoming_links& whole, int rank, int ranks);

}  // namespace rhodes::detail
