#include <rhodes/io/graphs/declared_graph.hpp>

#include <rhodes/io/graphs/edge_gatherer.hpp>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace rhodes::detail {
namespace {

bool has_own_labels(const std::vector<declared_graph::node>& nodes) {
  std::unordered_set<std::string_view> seen;
  return std::ranges::all_of(nodes, [&seen](const declared_graph::node& each) {
    return each.label && !each.label->empty() && seen.insert(*each.label).second;
  });
}

void note_weights(const declared_graph& given, const text_file& file,
                  const graph_file_options& options) {
  const auto weighted = std::ranges::count_if(
      given.links, [](const declared_graph::link& each) { return each.weight.has_value(); });
  require(weighted > 0 || options.weight.empty(), file.name(), " has no edge with an attribute ",
          in_quotes(options.weight));
  if (weighted == 0 && !given.attributes.empty()) {
    file.note(
        "no attribute is called 'weight', so every weight is 1; --weight chooses one, such as ",
        in_quotes(*given.attributes.begin()));
  }
  if (weighted > 0 && weighted < std::ssize(given.links))
    file.note(std::ssize(given.links) - weighted, " of its edges have no weight, and were given 1");
}

}  // namespace

bool is_weight(std::string_view name, const graph_file_options& options) {
  return lower_case(name) == (options.weight.empty() ? "weight" : lower_case(options.weight));
}

graph declared_graph::finish(const text_file& file, const graph_file_options& options,
                             const std::function<index_t(index_t)>& line_of) const {
  require(!nodes.empty(), file.name(), " declares no node");
  const bool uses_labels = prefers_labels && has_own_labels(nodes);
  edge_gatherer edges;
  std::unordered_map<std::string_view, std::string_view> names;
  for (const node& each : nodes) {
    if (each.id.empty()) file.refuse_at(line_of(each.place), "a node has no id");
    const std::string& name = uses_labels && each.label ? *each.label : each.id;
    if (!names.emplace(each.id, name).second)
      file.refuse_at(line_of(each.place), "the node ", in_quotes(each.id), " is declared twice");
    edges.add_node(name);
  }
  // Where both kinds are mixed, an undirected edge becomes two.
  const bool any_directed = std::ranges::any_of(links, &link::is_directed);
  std::vector<double> weights;
  for (const link& each : links) {
    const auto name_of = [&](const std::string& id) {
      const auto found = names.find(id);
      if (found == names.end())
        file.refuse_at(line_of(each.place), "an edge names ", in_quotes(id),
                       ", which is no node's id");
      return found->second;
    };
    edges.add_edge(name_of(each.source), name_of(each.target));
    if (any_directed && !each.is_directed && !options.direction && each.source != each.target)
      edges.add_edge(name_of(each.target), name_of(each.source));
    weights.resize(edges.edges(), each.weight.value_or(1));
  }
  note_weights(*this, file, options);
  graph read = edges.finish(
      std::move(weights),
      options.direction.value_or(any_directed ? direction::directed : direction::undirected),
      [](const std::string& /*note*/) {});
  require(read.nodes() == std::ssize(nodes), file.name(),
          " declares nodes whose ids have the same value, such as 1 and 01");
  return read;
}

}  // namespace rhodes::detail
