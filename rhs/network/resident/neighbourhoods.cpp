#include <rhodes/rhs/network/resident/neighbourhoods.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

// All blocks grow breadth first and in turns, so that none is left with only scraps.
std::vector<int> grow_blocks(const incoming_links& links, int threads) {
  const auto blocks = static_cast<int>(divide_up(links.nodes(), threads));
  std::vector<int> block_of(links.nodes(), -1);
  std::vector<std::vector<int>> members(blocks);
  std::vector<std::size_t> explored(blocks);
  int unclaimed = 0;  // No node before this one is free.
  for (int left = links.nodes(); left > 0;) {
    for (int block = 0; block < blocks; ++block) {
      std::vector<int>& own = members[block];
      const auto room =
          static_cast<std::size_t>(std::min(threads, links.nodes() - block * threads));
      const int before = left;
      const auto claim = [&](int node) {
        if (block_of[node] >= 0 || own.size() == room) return;
        block_of[node] = block;
        own.push_back(node);
        --left;
      };
      if (own.empty()) claim(block * threads);
      while (left == before && own.size() < room) {
        if (explored[block] == own.size()) {
          claim(unclaimed++);
          continue;
        }
        const int node = own[explored[block]++];
        for (int slot = links.offsets[node]; slot < links.offsets[node + 1]; ++slot)
          claim(links.sources[slot]);
      }
    }
  }
  return block_of;
}

}  // namespace

std::vector<int> gather_neighbours(const incoming_links& links, int threads) {
  const auto share_within = [&links](const auto& block_of) {
    index_t within = 0;
    for (int node = 0; node < links.nodes(); ++node) {
      for (int slot = links.offsets[node]; slot < links.offsets[node + 1]; ++slot)
        within += block_of(node) == block_of(links.sources[slot]) ? 1 : 0;
    }
    return static_cast<double>(within) / static_cast<double>(links.sources.size());
  };
  if (links.sources.empty()) return {};
  const double wanted =
      share_within([threads](int node) { return node / threads; }) + tuning::least_share_to_gather;
  if (wanted > 1) return {};
  std::vector<int> placed = grow_blocks(links, threads);
  if (share_within([&placed](int node) { return placed[node]; }) < wanted) return {};
  // Within a block the nodes keep their order, and so whatever locality their data have.
  std::vector<int> taken(divide_up(links.nodes(), threads));
  for (int& each : placed) each = each * threads + taken[each]++;
  return placed;
}

}  // namespace rhodes::detail
