#include "support/checks.hpp"

#include <rhodes/rhs/network/graph.hpp>

namespace rhodes::test {
namespace {

TEST(Graph, RefusesBadEdges) {
  EXPECT_REFUSED("edge 1 names node 3, which is out of range", graph(3, {{0, 1}, {3, 0}}));
  EXPECT_REFUSED("node -1", graph(3, {0}, {-1}, {}));
  EXPECT_REFUSED("node 4294967296", graph(3, {{index_t{1} << 32, 0}}));
  EXPECT_REFUSED("not finite", graph(2, {{0, 1, std::nan("")}}));
  EXPECT_REFUSED("differ in length", graph(3, {0, 1}, {1}, {}));
  EXPECT_REFUSED("nodes, not -1", graph(-1, {}));
}

TEST(Graph, SummaryAddsRepeatsAndDropsZeros) {
  const graph_summary counts =
      graph(3, {{0, 1, 2}, {0, 1, 3}, {2, 1, 1}, {2, 0, 1}, {2, 0, -1}}).summary();
  EXPECT_EQ(counts.entries, 2);
  EXPECT_EQ(counts.weight_sum, 6);
  EXPECT_EQ(counts.max_degree, 2);
  EXPECT_FALSE(counts.symmetric);
  EXPECT_EQ(graph(2, {{0, 0}, {0, 1}}, direction::undirected).summary().entries, 3);
}

TEST(Graph, NormalisingDividesByTheLinksIntoTheTarget) {
  graph star(4, {{0, 1, 6}, {0, 2, 3}, {0, 0, 9}}, direction::undirected);
  star.normalise_by_degree();
  star.normalise_by_degree();
  std::vector<double> weights;
  star.for_each_link([&](index_t, int, int, double weight) { weights.push_back(weight); });
  EXPECT_EQ(weights, (std::vector<double>{6, 2, 3, 1, 3}));
  EXPECT_EQ(star.links(), 5);
}

TEST(CompleteGraph, NumbersItsEdgesWithoutAList) {
  const graph small = complete_graph(7, 2);
  index_t links = 0;
  small.for_each_link([&](index_t number, int source, int target, double weight) {
    EXPECT_EQ(small.edge_at(number).source, std::min(source, target));
    EXPECT_EQ(small.edge_at(number).target, std::max(source, target));
    EXPECT_EQ(weight, 2);
    ++links;
  });
  EXPECT_EQ(links, 42);

  graph huge = complete_graph(graph::max_items);
  EXPECT_EQ(huge.edge_at(huge.edges() - 1).source, graph::max_items - 2);
  EXPECT_EQ(huge.summary().entries, graph::max_items * (graph::max_items - 1));
  huge.normalise_by_degree();
  EXPECT_DOUBLE_EQ(huge.summary().weight_sum, graph::max_items);
}

}  // namespace
}  // namespace rhodes::test
