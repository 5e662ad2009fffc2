#include <rhodes/io/graphs/both_ways.hpp>

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <tuple>

namespace rhodes::detail {
namespace {

// An edge, among those whose lower end is one node.
struct upper_end {
  int node;
  bool is_source;
  double weight;
  index_t number;

  [[nodiscard]] auto key() const { return std::tie(node, is_source, weight, number); }
};

struct reversals {
  std::vector<bool> is_repeat;  ///< Whether an edge reverses an earlier one of the same weight.
  index_t repeats = 0;
  index_t loops = 0;
  std::optional<index_t> unequal;  ///< An edge whose reverse has another weight.

  [[nodiscard]] bool are_all() const { return 2 * repeats + loops == std::ssize(is_repeat); }
};

// The edges that may have a reverse, by two bits for each hash of a pair: one for each way. It
// leaves about a tenth of a list that has no reverses.
std::vector<int> candidates_in(const graph& listed, index_t& loops) {
  const int bits = std::bit_width(static_cast<std::uint64_t>(listed.edges())) + 2;
  std::vector<std::uint8_t> seen(std::size_t{1} << (bits - 2));
  std::vector<std::uint32_t> slots(listed.edges());
  for (index_t e = 0; e < listed.edges(); ++e) {
    const auto [source, target, weight] = listed.edge_at(e);
    const auto pair =
        static_cast<std::uint64_t>(std::min(source, target) << 32 | std::max(source, target));
    slots[e] = (pair * 0x9e3779b97f4a7c15) >> (64 - std::min(bits, 32));
    loops += source == target ? 1 : 0;
    seen[slots[e] / 4] |= (source < target ? 1 : source > target ? 2 : 0) << 2 * (slots[e] % 4);
  }
  std::vector<int> found;
  for (index_t e = 0; e < listed.edges(); ++e) {
    if ((seen[slots[e] / 4] >> 2 * (slots[e] % 4) & 3) == 3) found.push_back(static_cast<int>(e));
  }
  return found;
}

// The edges between two nodes, sorted by their way and then their weight.
void match(std::span<const upper_end> between, reversals& found) {
  const auto middle = std::ranges::find_if(between, &upper_end::is_source);
  auto up = between.begin();
  auto down = middle;
  index_t pairs = 0;
  while (up != middle && down != between.end()) {
    if (up->weight != down->weight) {
      ++(up->weight < down->weight ? up : down);
      continue;
    }
    found.is_repeat[std::max(up++->number, down++->number)] = true;
    ++pairs;
  }
  found.repeats += pairs;
  if (pairs < std::min(middle - between.begin(), between.end() - middle) && !found.unequal)
    found.unequal = between[0].number;
}

reversals reversals_in(const graph& listed) {
  reversals found{std::vector<bool>(listed.edges()), 0, 0, {}};
  const std::vector<int> candidates = candidates_in(listed, found.loops);
  if (candidates.empty()) return found;
  // A counting sort by the lower end.
  std::vector<int> starts(listed.nodes() + 1);
  for (const int e : candidates) {
    const edge each = listed.edge_at(e);
    ++starts[std::min(each.source, each.target)];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<upper_end> sorted(candidates.size());
  for (const int e : candidates) {
    const auto [source, target, weight] = listed.edge_at(e);
    sorted[--starts[std::min(source, target)]] = {static_cast<int>(std::max(source, target)),
                                                  source > target, weight, e};
  }
  for (index_t node = 0; node < listed.nodes(); ++node) {
    const auto end = sorted.begin() + starts[node + 1];
    auto first = sorted.begin() + starts[node];
    std::ranges::sort(first, end, {}, &upper_end::key);
    while (first != end) {
      const auto last =
          std::find_if(first, end, [&](const upper_end& each) { return each.node != first->node; });
      match({first, last}, found);
      first = last;
    }
  }
  return found;
}

graph without_repeats(const graph& listed, const reversals& found) {
  return with_edges(listed, direction::undirected,
                    [&](index_t number, edge& /*each*/) { return !found.is_repeat[number]; });
}

}  // namespace

graph with_edges(const graph& listed, direction way,
                 const std::function<bool(index_t number, edge& each)>& change) {
  std::vector<int> sources;
  std::vector<int> targets;
  std::vector<double> weights;
  for (index_t e = 0; e < listed.edges(); ++e) {
    edge each = listed.edge_at(e);
    if (!change(e, each)) continue;
    sources.push_back(static_cast<int>(each.source));
    targets.push_back(static_cast<int>(each.target));
    if (each.weight == 1 && weights.empty()) continue;
    weights.resize(sources.size() - 1, 1);
    weights.push_back(each.weight);
  }
  graph made(listed.nodes(), std::move(sources), std::move(targets), std::move(weights), way);
  if (!listed.node_names().empty()) made.name_nodes(listed.node_names());
  if (!listed.node_ids().empty()) made.name_nodes(listed.node_ids());
  return made;
}

graph merged_both_ways(const graph& listed) {
  return without_repeats(listed, reversals_in(listed));
}

graph require_direction(graph listed, const graph_file_options& options,
                        const byte_source& source) {
  if (options.direction) return listed;
  if (!options.needs_direction) {
    source.note("it does not say whether it is directed, and is described as it is listed");
    return listed;
  }
  require(reversals_in(listed).are_all(), source.name(), unknown_direction);
  return listed;
}

graph with_each_edge_once(graph listed, both_ways rule, const byte_source& source) {
  if (listed.direction() != direction::undirected || rule == both_ways::twice) return listed;
  const reversals found = reversals_in(listed);
  if (found.unequal) {
    const edge each = listed.edge_at(*found.unequal);
    throw input_error(text(
        source.name(), " is read as undirected, but has different weights from ",
        in_quotes(listed.node_name(each.source)), " to ", in_quotes(listed.node_name(each.target)),
        " and back. Give --directed (`directed` in Python and C, `direction` in C++), or for "
        "parallel edges --both-ways twice (`both_ways` in Python and C++)"));
  }
  if (found.repeats == 0) return listed;
  require(found.are_all() || rule == both_ways::once || listed.common_weight() == 1, source.name(),
          " is read as undirected, and lists ", found.repeats,
          " of its weighted edges both ways, which may be repeats or parallel edges. Give "
          "--both-ways once or --both-ways twice (`both_ways` in Python and C++), or --directed; "
          "or list each "
          "edge one way");
  if (!found.are_all()) source.note(found.repeats, " edges are listed both ways, and count once");
  return without_repeats(listed, found);
}

}  // namespace rhodes::detail
