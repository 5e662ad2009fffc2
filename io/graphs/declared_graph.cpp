#include <rhodes/io/graphs/declared_graph.hpp>

#include <rhodes/io/graphs/both_ways.hpp>
#include <rhodes/io/graphs/edge_gatherer.hpp>

#include <algorithm>
#include <charconv>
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
  if (options.weight == "none") return;
  const auto weighted = std::ranges::count_if(
      given.links, [](const declared_graph::link& each) { return each.weight.has_value(); });
  require(weighted > 0 || options.weight.empty(), file.name(), " has no edge with an attribute ",
          in_quotes(options.weight));
  const auto lacks = [](const declared_graph::link& each) { return !each.weight; };
  if (const auto gap = std::ranges::find_if(given.links, lacks);
      gap != given.links.end() && !options.weight.empty())
    file.refuse_at(given.line_of(gap->place), "the edge has no ", in_quotes(options.weight));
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

std::string without_entities(std::string_view quoted) {
  constexpr std::pair<std::string_view, unsigned> named[] = {
      {"amp", '&'}, {"quot", '"'}, {"lt", '<'}, {"gt", '>'}, {"apos", '\''}};
  std::string plain;
  for (std::size_t at = 0; at < quoted.size(); ++at) {
    const std::size_t length = quoted[at] == '&' ? quoted.substr(at + 1, 10).find(';') : 0;
    const std::string_view name = length < 10 ? quoted.substr(at + 1, length) : "";
    unsigned point = 0;
    for (const auto& [word, character] : named) point = word == name ? character : point;
    const bool is_hex = name.starts_with("#x");
    if (name.starts_with('#'))
      std::from_chars(name.begin() + (is_hex ? 2 : 1), name.end(), point, is_hex ? 16 : 10);
    if (point == 0) {
      plain += quoted[at];
    } else {
      append_utf8(plain, point);
      at += length + 1;
    }
  }
  return plain;
}

std::string whole_text(text_file& file) {
  std::string content;
  file.forget_as_read();
  while (const auto line = file.next_raw_line()) (content += *line) += '\n';
  return content;
}

std::vector<std::string> declared_graph::node_names() const {
  const bool uses_labels = prefers_labels && has_own_labels(nodes);
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const node& each : nodes) names.push_back(uses_labels && each.label ? *each.label : each.id);
  return names;
}

graph declared_graph::finish(const text_file& file, const graph_file_options& options) const {
  require(!nodes.empty(), file.name(), " declares no node");
  require(says_direction || options.direction || !options.needs_direction, file.name(),
          unknown_direction);
  const std::vector<std::string> own_names = node_names();
  edge_gatherer edges;
  std::unordered_map<std::string_view, std::string_view> names;
  for (const node& each : nodes) {
    if (each.id.empty()) file.refuse_at(line_of(each.place), "a node has no id");
    const std::string& name = own_names[names.size()];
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
