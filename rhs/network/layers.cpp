#include <rhodes/rhs/network/layers.hpp>

#include <rhodes/core/errors.hpp>

#include <algorithm>
#include <unordered_map>

namespace rhodes {
namespace {

bool names_its_nodes(const graph_layer& layer) {
  return !layer.edges.node_names().empty() || !layer.edges.node_ids().empty();
}

// Nodes with numbers keep the order of those.
std::vector<std::string> nodes_of_all(std::span<const graph_layer> layers,
                                      std::vector<index_t>& ids) {
  const bool has_words = std::ranges::any_of(
      layers, [](const graph_layer& each) { return !each.edges.node_names().empty(); });
  std::vector<std::string> names;
  std::unordered_map<std::string, bool> seen;
  for (const graph_layer& each : layers) {
    detail::require(!has_words || !each.edges.node_names().empty(), "the nodes of the layer ",
                    detail::in_quotes(each.name), " have no names, and those of another have");
    for (index_t node = 0; node < each.edges.nodes(); ++node) {
      if (!has_words) ids.push_back(names_its_nodes(each) ? each.edges.node_ids()[node] : node);
      if (has_words && seen.emplace(each.edges.node_name(node), true).second)
        names.push_back(each.edges.node_name(node));
    }
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  for (const index_t each : ids) names.push_back(std::to_string(each));
  return names;
}

}  // namespace

void graph::name_layers(std::vector<std::pair<std::string, index_t>> ends) {
  index_t last = 0;
  for (const auto& [name, end] : ends) {
    detail::require(end >= last, "a graph's layers must follow one another");
    detail::require(std::ranges::count(ends, name, &std::pair<std::string, index_t>::first) == 1,
                    "the layer ", detail::in_quotes(name), " is given twice");
    last = end;
  }
  detail::require(ends.empty() || last == edges(), "a graph's layers must hold all its edges");
  layers_ = std::move(ends);
}

graph layered_graph(std::span<const graph_layer> layers) {
  detail::require(!layers.empty(), "a layered graph needs a layer");
  std::vector<index_t> ids;
  const bool is_named = std::ranges::any_of(layers, names_its_nodes);
  const std::vector<std::string> names =
      is_named ? nodes_of_all(layers, ids) : std::vector<std::string>();
  std::unordered_map<std::string, int> numbers;
  for (const std::string& name : names) numbers.emplace(name, static_cast<int>(numbers.size()));
  const index_t nodes = is_named ? std::ssize(names) : layers[0].edges.nodes();
  std::vector<int> sources;
  std::vector<int> targets;
  std::vector<double> weights;
  std::vector<std::pair<std::string, index_t>> ends;
  for (const auto& [name, edges, delays] : layers) {
    detail::require(is_named || edges.nodes() == nodes, "the layer ", detail::in_quotes(name),
                    " has ", edges.nodes(), " nodes, but ", detail::in_quotes(layers[0].name),
                    " has ", nodes);
    detail::require(edges.links() <= graph::max_items, "the layer ", detail::in_quotes(name),
                    " has too many edges to list");
    std::vector<int> places(edges.nodes());
    for (int node = 0; node < edges.nodes(); ++node)
      places[node] = is_named ? numbers.at(edges.node_name(node)) : node;
    edges.for_each_link([&](index_t /*number*/, int source, int target, double weight) {
      sources.push_back(places[source]);
      targets.push_back(places[target]);
      weights.push_back(weight);
    });
    ends.emplace_back(name, std::ssize(sources));
  }
  graph all(nodes, std::move(sources), std::move(targets), std::move(weights));
  all.name_layers(std::move(ends));
  if (!ids.empty())
    all.name_nodes(std::move(ids));
  else if (is_named)
    all.name_nodes(names);
  return all;
}

std::vector<double> layered_delays(std::span<const graph_layer> layers) {
  std::vector<double> all;
  if (std::ranges::all_of(layers, [](const graph_layer& each) { return each.delays.empty(); }))
    return all;
  for (const graph_layer& each : layers) {
    const std::vector<double>& delays = each.delays;
    detail::require(delays.size() <= 1 || std::ssize(delays) == each.edges.edges(), "the layer ",
                    detail::in_quotes(each.name), " has ", each.edges.edges(), " edges, but ",
                    delays.size(), " delays");
    each.edges.for_each_link([&](index_t number, int, int, double) {
      all.push_back(delays.empty() ? 0 : delays[delays.size() > 1 ? number : 0]);
    });
  }
  return all;
}

}  // namespace rhodes
