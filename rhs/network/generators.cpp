#include <rhodes/rhs/network/generators.hpp>

#include <rhodes/rhs/network/generating.hpp>

#include <cmath>
#include <unordered_set>

namespace rhodes {
namespace {

using detail::draws;
using detail::edge_collector;
using detail::require;

void check_probability(double probability) {
  require(probability >= 0 && probability <= 1, "a probability is from 0 to 1, not ", probability);
}

// Edge `node * reach + k` goes from `node` to the one k + 1 ahead.
edge_collector ring_edges(index_t nodes, index_t degree) {
  edge_collector ring(nodes, static_cast<double>(degree));
  require(degree >= 0 && degree < nodes && degree % 2 == 0,
          "a ring's degree is even, not negative and less than its nodes; here it is ", degree,
          " with n = ", nodes);
  for (index_t node = 0; node < nodes; ++node) {
    for (index_t ahead = 1; ahead <= degree / 2; ++ahead) ring.add(node, (node + ahead) % nodes);
  }
  return ring;
}

}  // namespace

graph ring_graph(index_t nodes, index_t degree) { return ring_edges(nodes, degree).finish(); }

graph lattice_graph(const std::vector<index_t>& shape, bool periodic) {
  require(!shape.empty(), "a lattice needs at least one axis");
  index_t nodes = 1;
  double mean_degree = 0;
  for (const index_t length : shape) {
    require(length >= 1, "a lattice's axis cannot have the length ", length);
    require(length <= graph::max_items / nodes, "a graph has at most ", graph::max_items, " nodes");
    nodes *= length;
    mean_degree += periodic && length > 2 ? 2 : 2 - 2 / static_cast<double>(length);
  }
  edge_collector lattice(nodes, mean_degree);
  for (index_t node = 0; node < nodes; ++node) {
    index_t stride = nodes;
    for (const index_t length : shape) {
      stride /= length;
      if (node / stride % length + 1 < length) {
        lattice.add(node, node + stride);
      } else if (periodic && length > 2) {
        lattice.add(node, node - (length - 1) * stride);
      }
    }
  }
  return lattice.finish();
}

// It draws the gap from each edge to the next, not each pair.
graph erdos_renyi_graph(index_t nodes, double probability, std::uint64_t seed) {
  check_probability(probability);
  edge_collector drawn(nodes, probability * static_cast<double>(nodes - 1));
  draws random(seed);
  const index_t pairs = nodes * (nodes - 1) / 2;
  index_t source = -1;
  index_t target = 1;
  while (probability > 0) {
    const double gap = std::log1p(-random.uniform()) / std::log1p(-probability);
    if (gap >= static_cast<double>(pairs)) break;
    source += 1 + static_cast<index_t>(gap);
    for (; source >= target && target < nodes; ++target) source -= target;
    if (target >= nodes) break;
    drawn.add(source, target);
  }
  return drawn.finish();
}

graph watts_strogatz_graph(index_t nodes, index_t degree, double probability, std::uint64_t seed) {
  check_probability(probability);
  edge_collector ring = ring_edges(nodes, degree);
  const index_t reach = degree / 2;
  std::unordered_set<index_t> moved;
  const auto in_ring = [&](index_t from, index_t to) {
    const index_t ahead = (to - from + nodes) % nodes;
    return ahead <= reach && ring.targets[from * reach + ahead - 1] == to;
  };
  const auto may_join = [&](index_t a, index_t b) {
    return a != b && !in_ring(a, b) && !in_ring(b, a) && !moved.contains(detail::pair_key(a, b));
  };
  draws random(seed);
  for (std::size_t e = 0; e < ring.sources.size(); ++e) {
    if (random.uniform() >= probability) continue;
    // A node that is joined to nearly all others keeps its edge.
    for (int tries = 0; tries < 64; ++tries) {
      const index_t end = random.below(nodes);
      if (!may_join(ring.sources[e], end)) continue;
      ring.targets[e] = static_cast<int>(end);
      moved.insert(detail::pair_key(ring.sources[e], end));
      break;
    }
  }
  return ring.finish();
}

graph barabasi_albert_graph(index_t nodes, index_t edges_per_node, std::uint64_t seed) {
  const auto per_node = static_cast<double>(edges_per_node);
  edge_collector grown(nodes, 2 * per_node * (1 - per_node / static_cast<double>(nodes)));
  require(edges_per_node >= 1 && edges_per_node < nodes, "in a graph of ", nodes,
          " nodes each new one brings from 1 to ", nodes - 1, " edges, not ", edges_per_node);
  for (index_t leaf = 1; leaf <= edges_per_node; ++leaf) grown.add(leaf, 0);
  draws random(seed);
  std::vector<int> last_joined_by(nodes);
  for (auto node = static_cast<int>(edges_per_node + 1); node < nodes; ++node) {
    // A random end of a random edge is a node drawn in proportion to its degree.
    const index_t edges = std::ssize(grown.sources);
    while (std::ssize(grown.sources) < edges + edges_per_node) {
      const index_t end = random.below(2 * edges);
      const int earlier = (end % 2 == 0 ? grown.sources : grown.targets)[end / 2];
      if (std::exchange(last_joined_by[earlier], node) != node) grown.add(node, earlier);
    }
  }
  return grown.finish();
}

}  // namespace rhodes
