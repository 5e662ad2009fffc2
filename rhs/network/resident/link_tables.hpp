// A graph as the blocks of a team read it: team_arguments.hpp has the format.
#pragma once

#include <rhodes/rhs/network/links.hpp>
#include <rhodes/rhs/network/resident/team_arguments.hpp>

namespace rhodes::detail {

/// A multiple of 4, so that what a block's nodes show is a multiple of 16 bytes.
inline int places_in_block(index_t nodes, int blocks) {
  return static_cast<int>(4 * divide_up(nodes, 4 * index_t{blocks}));
}

/// Blocks get about as many links each, and so do a block's lanes.
template <real T>
struct link_tables {
  /// No more blocks than nodes. Throws `input_error` for a weight that T cannot hold.
  link_tables(const incoming_links& links, int team_blocks, int threads, link_weights weights);

  std::vector<team_block> blocks;
  std::vector<team_place> places;
  std::vector<unsigned char> bytes;
  int max_sums = 0;  ///< Of a block.
  int max_bytes = 0;
};

}  // namespace rhodes::detail
