#include <rhodes/rhs/network/partition.hpp>

#include <rhodes/rhs/network/renumbering.hpp>

#include <algorithm>
#include <numeric>

namespace rhodes::detail {
namespace {

// A node's own equations and sums take about as long as so many links.
constexpr index_t links_per_node = 2;

struct division {
  division(const incoming_links& links, std::vector<int> nodes, int ranks)
      : order(std::move(nodes)), owners(order.size()) {
    const index_t total = std::ssize(links.sources) + links_per_node * links.nodes();
    index_t before = 0;
    for (const int node : order) {
      const index_t work = links.degree(node) + links_per_node;
      owners[node] = static_cast<int>((before + work / 2) * ranks / total);
      before += work;
    }
    for (int node = 0; node < links.nodes(); ++node) {
      for (int slot = links.offsets[node]; slot < links.offsets[node + 1]; ++slot)
        cut_links += owners[links.sources[slot]] != owners[node] ? 1 : 0;
    }
  }

  std::vector<int> order;
  std::vector<int> owners;  ///< They rise along the order.
  index_t cut_links = 0;
};

division divide(const incoming_links& links, int ranks) {
  std::vector<int> users(links.nodes());
  std::iota(users.begin(), users.end(), 0);
  division as_given(links, std::move(users), ranks);
  division by_locality(links, locality_order(links), ranks);
  return by_locality.cut_links < as_given.cut_links ? std::move(by_locality) : std::move(as_given);
}

void count_towards(std::vector<halo_plan::border>& borders, int rank) {
  if (borders.empty() || borders.back().rank != rank) borders.push_back({rank, 0});
  ++borders.back().count;
}

// Both sides list a border's nodes along the order. It gives each node's place, or -1.
std::vector<int> place_nodes(const incoming_links& whole, const division& cut, int rank,
                             graph_part& part) {
  std::vector<int> places(whole.nodes(), -1);
  for (const int node : cut.order) {
    if (cut.owners[node] != rank) continue;
    places[node] = static_cast<int>(part.nodes.size());
    part.nodes.push_back(node);
  }
  std::vector<bool> is_ghost(whole.nodes());
  std::vector<int> last_reader(part.nodes.size(), -1);
  std::vector<std::pair<int, int>> wanted;
  for (const int node : cut.order) {
    const int reader = cut.owners[node];
    for (int slot = whole.offsets[node]; slot < whole.offsets[node + 1]; ++slot) {
      const int source = whole.sources[slot];
      if (cut.owners[source] == reader) continue;
      if (reader == rank) is_ghost[source] = true;
      if (cut.owners[source] == rank &&
          std::exchange(last_reader[places[source]], reader) != reader)
        wanted.emplace_back(reader, places[source]);
    }
  }
  std::ranges::sort(wanted);
  for (const auto& [reader, place] : wanted) {
    count_towards(part.halo.sends, reader);
    part.halo.sent.push_back(place);
  }
  for (const int node : cut.order) {
    if (!is_ghost[node]) continue;
    count_towards(part.halo.receives, cut.owners[node]);
    places[node] = static_cast<int>(part.nodes.size());
    part.nodes.push_back(node);
    ++part.halo.ghosts;
  }
  return places;
}

void number_links(graph_part& part) {
  std::vector<int>& positions = part.links.positions;
  part.link_numbers.assign(positions.begin(), positions.end());
  std::ranges::sort(part.link_numbers);
  for (int& position : positions) {
    position = static_cast<int>(std::ranges::lower_bound(part.link_numbers, position) -
                                part.link_numbers.begin());
  }
}

}  // namespace

graph_part part_of(const incoming_links& whole, int rank, int ranks) {
  graph_part part;
  const std::vector<int> places = place_nodes(whole, divide(whole, ranks), rank, part);
  incoming_links& own = part.links;
  own.kind = whole.kind;
  own.weights.assign(whole.kind == weighting::common ? 1 : 0, whole.weights.front());
  for (index_t row = 0; row < std::ssize(part.nodes) - part.halo.ghosts; ++row) {
    const int node = part.nodes[row];
    if (whole.kind == weighting::by_row) own.weights.push_back(whole.weights[node]);
    for (int slot = whole.offsets[node]; slot < whole.offsets[node + 1]; ++slot) {
      own.sources.push_back(places[whole.sources[slot]]);
      if (whole.kind == weighting::by_link) own.weights.push_back(whole.weights[slot]);
      if (whole.edges.empty()) continue;
      own.edges.push_back(whole.edges[slot]);
      own.positions.push_back(whole.positions[slot]);
    }
    own.offsets.push_back(static_cast<int>(own.sources.size()));
  }
  number_links(part);
  return part;
}

}  // namespace rhodes::detail
