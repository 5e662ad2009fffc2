// The host's plans for the GPU's kernels, which can be checked without one.
#include "support/checks.hpp"
#include "support/graphs.hpp"

#include <rhodes/rhs/network/banks.hpp>
#include <rhodes/rhs/network/formulations/tiling.hpp>
#include <rhodes/rhs/network/generators.hpp>
#include <rhodes/rhs/network/neighbourhoods.hpp>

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
