// The host's plans for the GPU's kernels, which can be checked without one.
#include "support/checks.hpp"
#include "support/graphs.hpp"

#include <rhodes/rhs/network/formulations/tiling.hpp>
#include <rhodes/rhs/network/generators.hpp>
#include <rhodes/rhs/network/resident/banks.hpp>
#include <rhodes/rhs/network/resident/link_tables.hpp>
#include <rhodes/rhs/network/resident/neighbourhoods.hpp>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace rhodes::test {
namespace {

using detail::incoming_links;

TEST(Links, DoNotDependOnTheThreads) {
  const graph topology(1000, awkward_edges(1000, 300'000), direction::skew);
  const incoming_links one(topology, true, 1);
  const incoming_links three(topology, true, 3);
  EXPECT_TRUE(one.sources == three.sources && one.weights == three.weights &&
              one.edges == three.edges && one.positions == three.positions);
}

TEST(Links, ACompleteGraphIsKnownByItsLinks) {
  const auto is_complete = [](const std::vector<edge>& edges) {
    return detail::graph_statistics(incoming_links(graph(2, edges), false), 10, 1).complete;
  };
  EXPECT_TRUE(is_complete({{0, 1, 2}, {1, 0, 3}}));
  EXPECT_TRUE(is_complete({{0, 1}, {1, 0}, {0, 0}, {1, 1}}));
  EXPECT_FALSE(is_complete({{0, 1}, {0, 1}}));
  EXPECT_FALSE(is_complete({{0, 0}, {1, 1}}));
  EXPECT_FALSE(is_complete({{0, 1}, {1, 0}, {0, 0}}));
  EXPECT_FALSE(is_complete({{0, 1}, {1, 0}, {0, 0, 2}, {1, 1}}));
}

// Reads the tables as a team's blocks do, and gives each slot's node, source and weight.
std::map<int, std::tuple<int, int, double>> links_in(const detail::link_tables<double>& tables) {
  using namespace detail;
  std::map<int, std::tuple<int, int, double>> found;
  const std::size_t room = tables.places.size() / tables.blocks.size();
  for (std::size_t b = 0; b < tables.blocks.size(); ++b) {
    const team_block& block = tables.blocks[b];
    const auto* slices =
        reinterpret_cast<const link_slice*>(tables.bytes.data() + block.first_byte);
    const auto* lanes = reinterpret_cast<const slice_lane<double>*>(slices + block.slices);
    const auto* sources = reinterpret_cast<const int*>(lanes + index_t{block.slices} * warp_lanes);
    const auto* weights = reinterpret_cast<const double*>(sources + index_t{block.rows} * 128);
    std::map<int, int> writers;
    for (int i = 0; i < block.slices * warp_lanes; ++i) {
      const link_slice& slice = slices[i / warp_lanes];
      const team_place& own = tables.places[b * room + lanes[i].node];
      if (lanes[i].links() > 0 && i % slice.lanes == 0) {
        EXPECT_EQ(++writers[lanes[i].sum], 1);
        const int within = lanes[i].sum - own.first_sum;
        EXPECT_TRUE(within >= 0 && within < own.sums);
      }
      for (int k = 0; k < lanes[i].links(); ++k) {
        const int at = ((slice.first_row + k / 4) * warp_lanes + i % warp_lanes) * 4 + k % 4;
        EXPECT_TRUE(found
                        .try_emplace(lanes[i].first_slot() + k * slice.lanes, own.node,
                                     tables.places[sources[at]].node, weights[at])
                        .second);
      }
    }
  }
  return found;
}

TEST(LinkTables, GiveEveryLinkToOneLane) {
  for (const auto [nodes, edges, blocks, threads] : {std::array{5, 3, 5, 64},
                                                     {37, 9000, 1, 64},
                                                     {597, 4301, 7, 128},
                                                     {2311, 30'000, 132, 1024}}) {
    const incoming_links links(graph(nodes, awkward_edges(nodes, edges)), false);
    const detail::link_tables<double> tables(links, blocks, threads, detail::link_weights::in_rows);
    std::map<int, std::tuple<int, int, double>> expected;
    for (int node = 0; node < nodes; ++node) {
      for (int slot = links.offsets[node]; slot < links.offsets[node + 1]; ++slot)
        expected[slot] = {node, links.sources[slot], links.weight(slot, node)};
    }
    EXPECT_TRUE(links_in(tables) == expected) << nodes;
    int placed = 0;
    for (const detail::team_block& block : tables.blocks) {
      EXPECT_GT(block.nodes, 0);
      placed += block.nodes;
    }
    EXPECT_EQ(placed, nodes);
  }
}

TEST(Tiling, GivesEveryLinkAndNodeToOneBlock) {
  for (const graph& topology : {graph(700, {}), star(10'000), ring_graph(3000, 600),
                                graph(5000, awkward_edges(5000, 200'000))}) {
    const incoming_links links(topology, false);
    const detail::tiling plan(links);
    std::vector<int> targets(links.sources.size(), -1);
    std::vector<int> finished(links.nodes());
    for (int t = 0; t < std::ssize(plan.tiles); ++t) {
      const detail::link_tile& tile = plan.tiles[t];
      EXPECT_LE(tile.nodes * tile.lanes, detail::tuning::block_threads);
      EXPECT_TRUE(tile.nodes == 1 || tile.links <= detail::links_per_tile);
      EXPECT_EQ(tile.parts > 1, t < plan.parts);
      EXPECT_EQ(plan.tiles[t - tile.part].first_node, tile.first_node);
      for (int row = 0; row < tile.nodes && tile.part == 0; ++row)
        ++finished[tile.first_node + row];
      for (int slot = tile.first_slot; slot < tile.first_slot + tile.links; ++slot) {
        ASSERT_EQ(std::exchange(targets[slot], tile.first_node + plan.rows[slot]), -1);
      }
    }
    std::vector<int> expected;
    for (int node = 0; node < links.nodes(); ++node) expected.resize(links.offsets[node + 1], node);
    EXPECT_EQ(targets, expected);
    EXPECT_EQ(finished, std::vector<int>(links.nodes(), 1));
  }
}

// The cycles that shared memory takes for all reads: in each turn of each group, its fullest bank.
int cycles(const incoming_links& links, const std::vector<int>& places, int lanes) {
  std::map<std::pair<int, int>, std::map<int, int>> reads;
  for (int node = 0; node < links.nodes(); ++node) {
    for (int turn = 0; turn < links.degree(node); ++turn) {
      const int source = links.sources[links.offsets[node] + turn];
      ++reads[{node / lanes, turn}][(places.empty() ? source : places[source]) % lanes];
    }
  }
  int total = 0;
  for (const auto& [turn, banks] : reads) {
    total += std::ranges::max_element(banks, {}, &std::pair<const int, int>::second)->second;
  }
  return total;
}

TEST(Banks, SpreadingKeepsEachNodeInItsGroupAndSavesCycles) {
  for (const int lanes : {8, 16, 32}) {
    const incoming_links links(random_regular_graph(1002, 3), false);
    const std::vector<int> places = detail::spread_over_banks(links, lanes);
    EXPECT_EQ(std::set(places.begin(), places.end()).size(), places.size());
    for (int node = 0; node < links.nodes(); ++node) {
      EXPECT_TRUE(places[node] / lanes == node / lanes && places[node] < links.nodes());
    }
    EXPECT_LT(cycles(links, places, lanes), 0.8 * cycles(links, {}, lanes));
  }
}

// A tree keeps one link each way for each node, which at degree 3 is two thirds of them.
TEST(Neighbourhoods, GiveEachNodeAThreadAndKeepAsManyLinksAsATree) {
  for (const int threads : {32, 160, 1024}) {
    const incoming_links links(random_regular_graph(20'002, 3), false);
    std::vector<int> placed = detail::gather_neighbours(links, threads);
    ASSERT_EQ(std::ssize(placed), links.nodes());
    int within = 0;
    for (int link = 0; link < std::ssize(links.sources); ++link)
      within += placed[link / 3] / threads == placed[links.sources[link]] / threads ? 1 : 0;
    EXPECT_GT(within, 0.55 * std::ssize(links.sources)) << threads;
    std::vector<int> all(placed.size());
    std::iota(all.begin(), all.end(), 0);
    std::ranges::sort(placed);
    EXPECT_EQ(placed, all);
  }
}

TEST(Neighbourhoods, AreLeftAloneWhereLittleIsGained) {
  for (const graph& topology :
       {ring_graph(5000), random_regular_graph(5000, 20), graph(5000, {}), star(5000)})
    EXPECT_TRUE(detail::gather_neighbours({topology, false}, 64).empty());
}

}  // namespace
}  // namespace rhodes::test
