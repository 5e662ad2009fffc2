#include "support/graphs.hpp"

#include <rhodes/rhs/network/generators.hpp>
#include <rhodes/rhs/network/partition.hpp>

#include <gtest/gtest.h>

#include <map>
#include <set>

namespace rhodes::test {
namespace {

using detail::graph_part;
using detail::incoming_links;
using borders = std::map<std::pair<int, int>, std::vector<int>>;

void expect_rows_of(const incoming_links& whole, const graph_part& part) {
  std::set<int> read;
  for (int row = 0; row < part.links.nodes(); ++row) {
    const int node = part.nodes[row];
    ASSERT_EQ(part.links.degree(row), whole.degree(node));
    for (int k = 0; k < whole.degree(node); ++k) {
      const int own = part.links.offsets[row] + k;
      const int slot = whole.offsets[node] + k;
      EXPECT_EQ(part.nodes[part.links.sources[own]], whole.sources[slot]);
      EXPECT_EQ(part.links.weight(own, row), whole.weight(slot, node));
      EXPECT_EQ(part.link_numbers[part.links.positions[own]], whole.positions[slot]);
      if (part.links.sources[own] >= part.links.nodes()) read.insert(part.links.sources[own]);
    }
  }
  EXPECT_EQ(std::ssize(read), part.halo.ghosts);
}

TEST(Partition, EachNodeHasOneOwnerAndBothSidesListTheSameGhosts) {
  for (int nodes = 1; nodes < 200; nodes += 13) {
    const incoming_links whole(graph(nodes, awkward_edges(nodes, 3 * nodes)), true);
    const int ranks = 2 + nodes % 9;
    std::multiset<int> owned;
    borders sent;
    borders received;
    for (int rank = 0; rank < ranks; ++rank) {
      const graph_part part = detail::part_of(whole, rank, ranks);
      expect_rows_of(whole, part);
      auto ghost = part.nodes.begin() + part.links.nodes();
      owned.insert(part.nodes.begin(), ghost);
      for (const auto& [from, count] : part.halo.receives) {
        received[{from, rank}].assign(ghost, ghost + count);
        ghost += count;
      }
      auto place = part.halo.sent.begin();
      for (const auto& [to, count] : part.halo.sends) {
        for (index_t k = 0; k < count; ++k) sent[{rank, to}].push_back(part.nodes[*place++]);
      }
    }
    EXPECT_EQ(std::ssize(owned), nodes);
    EXPECT_EQ(std::set(owned.begin(), owned.end()).size(), owned.size());
    EXPECT_EQ(sent, received);
  }
}

TEST(Partition, AShuffledMeshHasGhostsOnlyAlongItsCuts) {
  constexpr index_t side = 64;
  const graph mesh = lattice_graph({side, side});
  std::vector<edge> edges(mesh.edges());
  for (index_t e = 0; e < mesh.edges(); ++e)
    edges[e] = {mesh.edge_at(e).source * 1237 % mesh.nodes(),
                mesh.edge_at(e).target * 1237 % mesh.nodes()};
  const incoming_links whole(graph(mesh.nodes(), edges, direction::undirected), false);
  for (int rank = 0; rank < 4; ++rank) {
    const graph_part part = detail::part_of(whole, rank, 4);
    EXPECT_NEAR(part.links.nodes(), side * side / 4.0, 2.0 * side);
    EXPECT_LE(part.halo.ghosts, 2 * side);
  }
}

}  // namespace
}  // namespace rhodes::test
